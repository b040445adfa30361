/* Heat spreads along three rods whose ends are held at zero, by implicit steps. */

#include <geokos.h>
#include <math.h>
#include <stdio.h>

enum { rods = 3, room = 4, cells = 63, steps = 100 };

int main(void) {
  const double angle = acos(-1.0) / (cells + 1), ratio = 2; /* diffusivity x step / width^2 */
  double heat[cells][room];
  for (int k = 0; k < cells; ++k) {
    for (int rod = 0; rod < rods; ++rod) heat[k][rod] = sin((rod + 1) * (k + 1) * angle);
  }

  const geokos_argument settings[] = {geokos_text("backend", "serial")};
  geokos_context* context = NULL;
  int code = geokos_context_create(settings, 1, &context);

  const geokos_argument arguments[] = {geokos_number("lower", -ratio), geokos_number("diagonal", 1 + 2 * ratio),
                                       geokos_number("upper", -ratio),
                                       geokos_field("solution", GEOKOS_FLOAT64, heat, rods, cells, room)};
  for (int step = 0; step < steps && code == GEOKOS_OK; ++step)
    code = geokos_call(context, "tdma_solve", NULL, arguments, 4);
  if (code != GEOKOS_OK) fprintf(stderr, "%s\n", geokos_message(context));
  geokos_context_destroy(context);

  for (int rod = 0; rod < rods && code == GEOKOS_OK; ++rod) {
    const double left = heat[0][rod] / sin((rod + 1) * angle);
    const double exact = pow(1 + 2 * ratio * (1 - cos((rod + 1) * angle)), -steps);
    printf("wave %d keeps %.6f of its height; exactly %.6f\n", rod + 1, left, exact);
    if (fabs(left - exact) > 1e-12) code = 1;
  }
  return code;
}
