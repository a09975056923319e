/* Makes calls of a driver fail, before they have had any effect. Calls count from 1.
 *   MODEL_REFUSE=n            the first call to be refused; it is named on standard output
 *   REFUSE_COUNT=n            how many; 1 unless set
 *   MODEL_REFUSE_AS=memory    the error is a lack of memory, and not an unknown one */
#ifndef MODEL_REFUSAL_H
#define MODEL_REFUSAL_H

typedef enum refusal { NOT_REFUSED, REFUSED_FOR_MEMORY, REFUSED } refusal;

refusal model_refusal(const char *call);

#endif
