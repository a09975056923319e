#ifndef SLUICE_INFO_H
#define SLUICE_INFO_H

/* Prints the devices, the plugins, the libomp in use and every setting to standard output. Returns
 * an exit status. */
int sluice_print_info(void);

#endif
