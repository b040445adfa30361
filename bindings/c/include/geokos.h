/* The C interface of geokos. docs/reference/c.md is its guide, and lists the arguments of each operation.
 *
 * Every operation takes a list of named arguments: settings, inputs and outputs, under the names that they have in
 * configurations and files. So new versions add names, and change no type or signature. No function throws or
 * aborts, and only two warnings are printed: of fused arithmetic, and of doubtful `channels`.
 * Arguments are borrowed for the length of a call, or until the context's stream has done its work. */
#ifndef GEOKOS_H
#define GEOKOS_H
/* NOLINTBEGIN(modernize-*, readability-*, performance-enum-size): this is C */

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What functions return. The numbers are the command's exit codes. */
enum {
  GEOKOS_OK = 0,
  GEOKOS_BAD_INPUT = 2,      /* bad arguments, or a back end that is not available; no output was written */
  GEOKOS_ITEMS_FAILED = 3,   /* all outputs were written, but some items failed; `status` says which */
  GEOKOS_MACHINE_FAILED = 4, /* memory or device */
  GEOKOS_BUSY = 5,           /* another thread is using the context; its message is not changed */
  GEOKOS_INTERRUPTED = 130   /* the context's checkpoint asked to stop */
};

/* ---- Arguments ---- */

enum { GEOKOS_FLOAT64 = 1, GEOKOS_FLOAT32, GEOKOS_INT32, GEOKOS_NUMBER, GEOKOS_TEXT, GEOKOS_ADDRESS, GEOKOS_NEW };
/* Pairs of a real and an imaginary part, for the solvers. */
enum { GEOKOS_COMPLEX128 = GEOKOS_NEW + 1, GEOKOS_COMPLEX64 };
enum { GEOKOS_HOST = 0, GEOKOS_DEVICE = 1 };
enum { GEOKOS_NAME_SIZE = 64, GEOKOS_MAX_RANK = 4 };

/** One named setting or array. The functions below fill it in. */
typedef struct geokos_argument {
  char name[GEOKOS_NAME_SIZE];
  int32_t type, memory, rank;
  int32_t read_only; /* nonzero: an operation that would write it fails instead */
  void* data;
  double number;
  int64_t extents[GEOKOS_MAX_RANK];
  int64_t strides[GEOKOS_MAX_RANK]; /* in elements */
} geokos_argument;

/* `type` is that of the elements. Without `strides`, the first axis is contiguous and there is no padding. */
static inline geokos_argument geokos_array(const char* name, int type, const void* data, int rank,
                                           const int64_t* extents, const int64_t* strides) {
  geokos_argument argument;
  int64_t packed = 1;
  memset(&argument, 0, sizeof argument);
  for (int i = 0; name && name[i] && i + 1 < GEOKOS_NAME_SIZE; ++i) argument.name[i] = name[i];
  argument.type = type;
  argument.rank = rank;
  argument.data = (void*)(uintptr_t)data; /* NOLINT(performance-no-int-to-ptr): passes -Wcast-qual */
  for (int axis = 0; axis < rank && axis < GEOKOS_MAX_RANK; packed *= extents[axis++]) {
    argument.extents[axis] = extents[axis];
    argument.strides[axis] = strides ? strides[axis] : packed;
  }
  return argument;
}

static inline geokos_argument geokos_vector(const char* name, int type, const void* data, int64_t count) {
  return geokos_array(name, type, data, 1, &count, NULL);
}

/* (item, level), where data[item + level * leading] is one value. The padding is never read or written. */
static inline geokos_argument geokos_field(const char* name, int type, const void* data, int64_t items, int64_t levels,
                                           int64_t leading) {
  const int64_t extents[2] = {items, levels}, strides[2] = {1, leading};
  return geokos_array(name, type, data, 2, extents, strides);
}

/* The same array, whose address is one of the GPU's. */
static inline geokos_argument geokos_on_device(geokos_argument array) {
  array.memory = GEOKOS_DEVICE;
  return array;
}

/* A setting; a switch, as 0 or 1; or an input array that holds this number everywhere. */
static inline geokos_argument geokos_number(const char* name, double number) {
  geokos_argument argument = geokos_array(name, GEOKOS_NUMBER, NULL, 0, NULL, NULL);
  argument.number = number;
  return argument;
}

static inline geokos_argument geokos_text(const char* name, const char* text) {
  return geokos_vector(name, GEOKOS_TEXT, text, text ? (int64_t)strlen(text) : 0);
}

static inline geokos_argument geokos_address(const char* name, void* address) {
  return geokos_array(name, GEOKOS_ADDRESS, address, 0, NULL, NULL);
}

/* An output that the call allocates on the host, and describes in `*result`. Release `result->data` with free(), unless
 * the call wrote no output. */
static inline geokos_argument geokos_new_array(const char* name, geokos_argument* result) {
  return geokos_array(name, GEOKOS_NEW, result, 0, NULL, NULL);
}

/* ---- Contexts ---- */

/* A back end, its scratch and the last message. It serves one thread at a time. */
typedef struct geokos_context geokos_context;

/* Settings: backend ("serial", "openmp", "cuda", "hip" or "sycl"), threads, device, stream, copy ("never", "inputs" or
 * "all"), index_base, module (the path of a library from geokos_add_schemes, whose schemes become operations).
 * The first call starts Kokkos unless the host has, so make it after MPI_Init and outside parallel regions.
 * On failure too `*context` is set, to hold the message, and must be destroyed. */
int geokos_context_create(const geokos_argument* settings, size_t count, geokos_context** context);
void geokos_context_destroy(geokos_context* context);

/* The GPU that a context would use if this thread made it now without `device`, or -1 if Kokkos's variables choose.
 * It starts nothing. It fails unless `backend` is that of a GPU, and can run. */
int geokos_default_device(const char* backend, int* device);

/* Why the last call on the context did not return GEOKOS_OK; else empty. It lasts until the next call. */
const char* geokos_message(const geokos_context* context);

/* How long the context's calls have spent copying arrays that the kernels could not use in place. */
double geokos_copy_seconds(const geokos_context* context);

/* Long operations call `should_stop(data)` now and then, on the calling thread, and stop if it returns nonzero. */
void geokos_set_checkpoint(geokos_context* context, int (*should_stop)(void*), void* data);

/* Optional. Ends Kokkos for good, if geokos started it. It fails while any context or plan exists. */
int geokos_finalize(void);

const char* geokos_version(void);

/* ---- Operations ---- */

/* What is prepared once for many calls. It serves any context of the back end that made it. */
typedef struct geokos_plan geokos_plan;

/* kind: "rtm", "tdma_factors", "tdma_distributed", "gravity_operator" or "transport".
 * On failure `*plan` is null. */
int geokos_plan_create(geokos_context* context, const char* kind, const geokos_argument* arguments, size_t count,
                       geokos_plan** plan);
void geokos_plan_destroy(geokos_plan* plan);

/* operation                                                         plan
 * "zm_convect", "zm_evaporate", "zm_momentum", "zm_tracers"         null
 * "tdma_solve"                                                      null, tdma_factors or tdma_distributed
 * "gravity_compute", "gravity_invert"                               null
 * "gravity_forward", "gravity_adjoint"                              gravity_operator
 * "rtm_forward", "rtm_jacobian", "rtm_tangent_linear",
 * "rtm_adjoint", "rtm_channels"                                     rtm
 * "rtm_chain_rule"                                                  null
 * "transport_advance", "transport_cells", "transport_balance"       transport
 * "atmosphere_complete", "convert_units"; a module's schemes        null */
int geokos_call(geokos_context* context, const char* operation, const geokos_plan* plan,
                const geokos_argument* arguments, size_t count);

/* The physical fields of "zm_*", "rtm_*" and "gravity_compute", a line each, separated by tabs: the operation, the
 * name, in or out, required or optional, the axes, the units and the meaning. */
const char* geokos_catalogue(void);

/* The same lines with more columns, and the keys too: see the guide. With the path of a module, they are those of its
 * own schemes alone. It is null if the module cannot be loaded; making a context with it says why. */
const char* geokos_describe(const char* module);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-*, performance-enum-size) */
#endif
