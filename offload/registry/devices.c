#include "registry/devices.h"

#include "base/lock.h"
#include "base/report.h"
#include "registry/binding.h"
#include "registry/user_plugin.h"

#include <elf.h>
#include <sys/param.h>

enum { KINDS = PLUGINS + 1 };

/* The user's plugin comes after those of Sluice. */
static int kind_of(const struct plugin *plugin) {
  return plugin == user_plugin() ? PLUGINS : (int)(plugin - plugins);
}

static sluice_status number_device(const struct plugin *plugin, int index, int *number) {
  for (*number = 0; *number < devices_count(); ++*number)
    if (numbered_devices[*number]->plugin == plugin->table &&
        numbered_devices[*number]->index == index)
      return SLUICE_OK;
  if (*number == MOST_DEVICES)
    return fail(SLUICE_UNSUPPORTED, "there are more than %d devices", MOST_DEVICES);
  sluice_device_info info = {0};
  SLUICE_TRY(plugin->table->describe(index, &info));

  struct device *device = heap_checked(aligned_alloc(_Alignof(struct device), sizeof *device));
  memset(device, 0, sizeof *device);
  device->plugin = plugin->table;
  device->index = index;
  device->descriptor.number = *number;
  device->descriptor.family =
      plugin->table->waits_across_devices ? kind_of(plugin) : KINDS + *number;
  device->info = info;
  device->lane_count = settings.streams ? settings.streams
                                        : (unsigned)MAX(1, MIN(info.compute_streams, MOST_STREAMS));
  device->lock = LOCK_INITIALIZER;
  device->eager_marks = FIRST_EAGER_MARKS;
  admission_init(&device->admission, device);
  table_init(&device->table);
  writebacks_init(&device->writebacks);
  pool_init(&device->memory, device, SLUICE_MEMORY_DEVICE);
  pool_init(&device->staging, device, SLUICE_MEMORY_PINNED);
  numbered_devices[*number] = device;
  atomic_store_explicit(&numbered_device_count, *number + 1, memory_order_release);
  return SLUICE_OK;
}

static sluice_status find_plugin(sluice_image image, struct plugin **found) {
  static const char bitcode[] = {'B', 'C', (char)0xc0, (char)0xde};
  Elf64_Ehdr header;
  if (image.size >= sizeof bitcode && !memcmp(image.bytes, bitcode, sizeof bitcode))
    return fail(SLUICE_UNSUPPORTED, "a device image is LLVM bitcode, which Sluice does not "
                                    "compile; build without -fopenmp-target-jit");
  if (image.size < sizeof header || memcmp(image.bytes, ELFMAG, SELFMAG) != 0 ||
      ((const char *)image.bytes)[EI_CLASS] != ELFCLASS64)
    return fail(SLUICE_UNSUPPORTED, "a device image is not a 64-bit ELF file");
  memcpy(&header, image.bytes, sizeof header);
  if (!user_plugin_takes(&image))
    for (*found = plugins; *found < plugins + PLUGINS; ++*found)
      if ((*found)->elf_machine == header.e_machine)
        return SLUICE_OK;
  if ((*found = user_plugin())) /* it takes the image, or can say why not */
    return SLUICE_OK;
  return fail(SLUICE_UNSUPPORTED, "a device image is for ELF machine %d, which Sluice cannot run",
              header.e_machine);
}

struct matching {
  struct library *library;
  bool any_fit;
  sluice_status complaint; /* the gravest so far */
  phrase cause;
};

static void complain(struct matching *matching, sluice_status status, phrase cause) {
  if (matching->complaint &&
      (status == SLUICE_NOT_FOUND || matching->complaint != SLUICE_NOT_FOUND))
    return;
  matching->complaint = status;
  matching->cause = cause;
}

static sluice_image image_at(const struct library *library, int i) {
  const tgt_image *image = &library->descriptor->images[i];
  return (sluice_image){image->begin, image->end - image->begin};
}

/* The first image that fits wins. */
static sluice_status choose_image(const struct library *library, const struct plugin *plugin,
                                  int index, sluice_image *image) {
  phrase cause = {""};
  for (int i = 0; i < library->descriptor->image_count; i++) {
    *image = image_at(library, i);
    struct plugin *owner;
    if (find_plugin(*image, &owner) || owner != plugin)
      continue;
    if (!plugin->table->image_fits(index, image))
      return SLUICE_OK;
    cause = phrase_of("%s", failure_cause());
  }
  return fail(SLUICE_UNSUPPORTED, "%s", cause.text);
}

static void match_device(struct matching *matching, struct plugin *plugin, int index) {
  sluice_image image;
  int number;
  if (choose_image(matching->library, plugin, index, &image) ||
      number_device(plugin, index, &number)) {
    complain(matching, SLUICE_UNSUPPORTED, phrase_of("%s", failure_cause()));
    return;
  }
  library_placement(matching->library, number)->image = image;
  matching->any_fit = true;
}

/* The first library that fits any of the plugin's GPUs decides which ones are in question. */
static sluice_status bind_plugin(const struct library *library, struct plugin *plugin) {
  candidate *fitting = heap_zeroed(plugin->device_count * sizeof *fitting);
  int count = 0;
  sluice_image image;
  for (int index = 0; index < plugin->device_count; index++)
    if (!choose_image(library, plugin, index, &image) &&
        !plugin->table->describe(index, &fitting[count].info))
      fitting[count++].index = index;
  sluice_status status =
      count ? binding_choose(fitting, count, &plugin->bound_index) : SLUICE_UNSUPPORTED;
  plugin->is_bound = !status;
  free(fitting);
  return status;
}

static void match_plugin(struct matching *matching, struct plugin *plugin) {
  if (!settings.bind_device || !plugin->drives_gpus) {
    for (int index = 0; index < plugin->device_count; index++)
      match_device(matching, plugin, index);
  } else if (plugin->is_bound || !bind_plugin(matching->library, plugin)) {
    match_device(matching, plugin, plugin->bound_index);
  } else {
    complain(matching, SLUICE_UNSUPPORTED, phrase_of("%s", failure_cause()));
  }
}

static void complain_of_other_gpus(struct matching *matching) {
  for (struct plugin *plugin = plugins; plugin < plugins + PLUGINS; plugin++) {
    sluice_device_info info = {0};
    if (plugin->drives_gpus && !plugin_open(plugin) && !plugin->table->describe(0, &info))
      complain(matching, SLUICE_UNSUPPORTED,
               phrase_of("%s; the machine has a %s (%s), for which the program has no image",
                         matching->cause.text, info.name, info.architecture));
  }
}

sluice_status devices_match(struct library *library) {
  struct matching matching = {.library = library};
  bool matched[KINDS] = {0};
  for (int i = 0; i < library->descriptor->image_count; i++) {
    sluice_image image = image_at(library, i);
    struct plugin *plugin;
    sluice_status status = find_plugin(image, &plugin);
    if (status) {
      complain(&matching, status, phrase_of("%s", failure_cause()));
    } else if ((status = plugin_open(plugin))) {
      char architecture[64] = "";
      if (plugin->table && plugin->table->image_architecture)
        plugin->table->image_architecture(&image, architecture, sizeof architecture);
      complain(&matching, status,
               phrase_of("the program's %s image cannot run: %s",
                         *architecture ? architecture : plugin->name, failure_cause()));
    } else if (!matched[kind_of(plugin)]) {
      matched[kind_of(plugin)] = true;
      match_plugin(&matching, plugin);
    }
  }
  if (!matching.any_fit && matching.complaint == SLUICE_NOT_FOUND)
    complain_of_other_gpus(&matching);
  return matching.complaint ? fail(matching.complaint, "%s", matching.cause.text) : SLUICE_OK;
}
