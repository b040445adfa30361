// The method `direct`: a field is the sum over all prisms of each prism's weight times its terms (prism_field.hpp).

#include "pair_sum.hpp"

namespace geokos::gravity {

template <class Exec>
SummationPointer<Exec> make_direct_sum(const Tasks<Exec>& tasks, const Problem& problem) {
  return std::make_unique<PairSum<Exec, Cells, Lanes>>(
      tasks, problem, [&](Uploads<Exec>& uploads) { return Cells::upload(tasks.exec(), problem.model, uploads); });
}

#define GEOKOS_INSTANTIATE_DIRECT(Exec) \
  template SummationPointer<Exec> make_direct_sum(const Tasks<Exec>&, const Problem&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_DIRECT)

}  // namespace geokos::gravity
