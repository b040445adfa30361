/* Makes the calls that its words describe, from and to raw arrays in the working folder:
 *   text NAME VALUE | number NAME VALUE | in NAME RANK EXTENTS... | out NAME | context - | plan KIND | call OPERATION
 */

#include <geokos.h>
#include <stdio.h>
#include <stdlib.h>

static geokos_argument list[128], results[128];
static size_t count;

static FILE* open_array(const char* name, const char* suffix, const char* mode) {
  char path[128];
  snprintf(path, sizeof path, "%s.%s", name, suffix);
  FILE* const file = fopen(path, mode);
  if (file == NULL) exit(EXIT_FAILURE);
  return file;
}

/* `words` starts at the rank. */
static geokos_argument read_array(const char* name, char** words) {
  const int rank = (int)strtol(words[0], NULL, 10);
  int64_t extents[GEOKOS_MAX_RANK] = {0};
  size_t size = 1;
  for (int axis = 0; axis < rank; ++axis) {
    extents[axis] = strtol(words[axis + 1], NULL, 10);
    size *= (size_t)extents[axis];
  }
  double* const values = malloc(size * sizeof(double));
  FILE* const file = open_array(name, "in", "rb");
  if (fread(values, sizeof(double), size, file) != size) exit(EXIT_FAILURE);
  fclose(file);
  return geokos_array(name, GEOKOS_FLOAT64, values, rank, extents, NULL);
}

static void write_array(const geokos_argument* array) {
  const size_t bytes = array->type == GEOKOS_FLOAT64 ? 8 : 4;
  FILE* const file = open_array(array->name, "out", "wb");
  for (int64_t k = 0; k < array->extents[2]; ++k) {
    for (int64_t j = 0; j < array->extents[1]; ++j) {
      for (int64_t i = 0; i < array->extents[0]; ++i) {
        const int64_t place = i * array->strides[0] + j * array->strides[1] + k * array->strides[2];
        fwrite((const char*)array->data + place * (int64_t)bytes, bytes, 1, file);
      }
    }
  }
  fclose(file);
}

/* The new arrays stay in the list, as the next call's inputs. */
static int call(geokos_context* context, const char* operation, const geokos_plan* plan) {
  const int code = geokos_call(context, operation, plan, list, count);
  for (size_t n = 0; n < count && code == GEOKOS_OK; ++n) {
    if (list[n].type != GEOKOS_NEW) continue;
    write_array(&results[n]);
    list[n] = results[n];
  }
  return code;
}

int main(int argc, char** argv) {
  geokos_context* context = NULL;
  geokos_plan* plan = NULL;
  int code = GEOKOS_OK;
  for (char** word = argv + 1; word + 1 < argv + argc && code == GEOKOS_OK; word += 2) {
    const char* const name = word[1];
    if (strcmp(*word, "text") == 0) {
      list[count++] = geokos_text(name, (word++)[2]);
    } else if (strcmp(*word, "number") == 0) {
      list[count++] = geokos_number(name, strtod((word++)[2], NULL));
    } else if (strcmp(*word, "in") == 0) {
      list[count] = read_array(name, word + 2);
      word += 1 + list[count++].rank;
    } else if (strcmp(*word, "out") == 0) {
      list[count] = geokos_new_array(name, &results[count]);
      ++count;
    } else if (strcmp(*word, "call") == 0) {
      code = call(context, name, plan);
    } else {
      code = strcmp(*word, "plan") == 0 ? geokos_plan_create(context, name, list, count, &plan)
                                        : geokos_context_create(list, count, &context);
      count = 0;
    }
  }
  if (code != GEOKOS_OK) fprintf(stderr, "%s\n", geokos_message(context));
  geokos_plan_destroy(plan);
  geokos_context_destroy(context);
  return code != GEOKOS_OK ? code : geokos_finalize();
}
