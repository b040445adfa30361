#include "channels.hpp"
#include "prepare.hpp"
#include "schedule.hpp"

namespace geokos::rtm {

void prepare_on_cpu(const Call& call, const Chunk& chunk, int i, Operators& earlier) {
  prepare(ProfileTeam<LayerLanes, TeamOfOne>{{}}, call, chunk, i, earlier);
}

void run_channels_on_cpu(const Call& call, const Chunk& chunk, int group, int tile, std::byte* scratch,
                         const ScratchRows& rows) {
  const auto run = [&]<class Real>(Real* memory) {
    Unstaged stage;
    run_channels<ChannelLanes<Real>, cpu_group>(TeamOfOne(), stage, call, chunk, group, tile, memory, rows);
  };
  call.model.single_precision ? run(reinterpret_cast<float*>(scratch)) : run(reinterpret_cast<double*>(scratch));
}

}  // namespace geokos::rtm
