// Ranks that split the globe into runs of rows. Columns and rows of latitude stay whole. Meridians and rings are cut,
// and their ends exchange ghosts before each cycle. Both sides of a cut work out its face alike, so the bits are one
// rank's.

#include "geokos/transport/distributed.hpp"

#include "cuts.hpp"
#include "line_ends.hpp"
#include "line_parts.hpp"
#include "post.hpp"

namespace geokos::transport {
namespace {

/// This rank's parts of one sweep.
template <class Exec>
struct CutSweep {
  Sweep whole;
  std::vector<LinePart> parts;
  std::size_t lines = 0;  ///< of all parts, one after another
  std::optional<Post> post;
  Buffer<LineEnd, Exec> ends;

  CutSweep(const Exec& exec, const Ranks& ranks, const Owners& owners, const Sweep& sweep, ItemRange cells, int levels)
      : whole(sweep), parts(parts_of(sweep, cells)) {
    if (whole.segment_count == 1) return;
    std::vector<LineEnd> all;
    std::vector<Address> sent, received;
    for (const LinePart& part : parts) {
      for (int n = 0; n < 2 * part.sweep.lines; ++n) {
        const int side = n / part.sweep.lines, line = n % part.sweep.lines, along = side * (part.sweep.length() - 1);
        const Segment& segment = part.sweep.segments[part.sweep.segment_of(along)];
        all.push_back({segment, static_cast<int>(part.sweep.place(line, along).cell),
                       static_cast<int>(side == 0 ? segment.step : -segment.step), side,
                       static_cast<int>(lines) + line});
        const auto cell_at = [&](int position) {
          return static_cast<std::size_t>(whole.place(part.first_line + line, whole.wrapped(position)).cell);
        };
        const int position = part.first_position + along;
        const std::size_t beyond = cell_at(side == 0 ? position - 1 : position + 1);
        sent.push_back({owners.of(beyond), cell_at(position)});
        received.push_back({owners.of(beyond), beyond});
      }
      lines += part.sweep.lines;
    }
    post.emplace(ranks, sent, received);
    for (std::size_t n = 0; n < all.size(); ++n) {
      all[n].sent = post->levelled(post->place_of_sent(sent[n]), levels);
      all[n].received = post->levelled(post->place_of_received(received[n]), levels);
    }
    ends = {exec, all};
  }
};

template <class Exec, class Real>
class CutsOverRanks final : public Cuts<Exec, Real> {
  using Frame = typename Workspace<Exec>::Frame;

 public:
  CutsOverRanks(const Exec& exec, const Ranks& ranks, const Globe& globe, std::size_t levels, Advection advection)
      : communicator_(ranks), levels_(levels), advection_(advection) {
    together([&] {
      naming("geokos::transport", [&] { globe.check(); });
      this->cells = globe.share(ranks.rank(), ranks.size());
      const Owners owners(globe, ranks.size());
      for (const Sweep& sweep : Sweeps(globe, 1))
        sweeps_.emplace_back(exec, ranks_, owners, sweep, this->cells, static_cast<int>(levels));
      link_faces(exec, globe, owners);
    });
  }

  [[nodiscard]] std::size_t workspace_bytes(const Tasks<Exec>& tasks, std::size_t tracers) const override {
    const std::size_t values = tracers * std::max<std::size_t>(1 + moment_count(advection_), halo) + 3;
    std::size_t most = footprint<Real>(face_post_->records() * levels_);
    for (const CutSweep<Exec>& cut : sweeps_) {
      if (!cut.post) continue;
      most = std::max(
          most, footprint<Real>(cut.post->records() * levels_ * values) +
                    footprint<Real>(cut.lines * levels_ * 2 * values) + footprint<int>(cut.whole.lines * levels_) +
                    footprint<RegisterPack<Real>>(RaiseCyclesInPacks<Real>::scratch_size(cut.whole) * tasks.workers()));
    }
    return most;
  }

  void together(const std::function<void()>& work) override {
    ++this->traffic.reductions;
    ranks_.together(work);
  }
  void take_largest(std::span<int> values) override {
    ++this->traffic.reductions;
    ranks_.max(values);
  }
  void add_up(std::span<double> values) override {
    ++this->traffic.reductions;
    ranks_.sum(values);
  }

  const Real* foreign_inflows(const Tasks<Exec>& tasks, const Flow<Exec, Real>& flow, Frame& frame) override {
    using Given = Array3d<const Real>;
    Real* const records = frame.template take<Real*>("the inflows", face_post_->records() * levels_).data();
    tasks.each(
        "geokos::transport::pack_faces", sent_faces_.size(), levels_,
        PackFaces<Real>{sent_faces_.data(), Given::of(flow.x_transfer), Given::of(flow.y_transfer), records, levels_});
    face_post_->deliver(tasks.exec(), records, levels_ * sizeof(Real), this->traffic);
    return records;
  }

  void sweep(const Tasks<Exec>& tasks, std::size_t number, const State<Exec, Real>& state, const Flow<Exec, Real>& flow,
             Real share, bool may_need_cycles, Workspace<Exec>& workspace,
             const std::function<void(const Move<Real>&)>& carry) override {
    CutSweep<Exec>& cut = sweeps_.at(number);
    if (!cut.post) {
      carry({cut.parts.at(0).sweep, share});
      return;
    }
    const MomentJob<Real> job = moment_job(Move<Real>{cut.whole, share}, advection_, state, flow);
    const int planes = job.tracers * static_cast<int>(1 + moment_count(advection_));
    EndRecords<Real> records{cut.ends.data(), nullptr, planes, job.order > 0 ? 1 : halo};
    Frame frame(workspace);
    records.records = frame.template take<Real*>("the ends", cut.post->records() * levels_ * records.width()).data();
    Ghosts<Real> ghosts{
        Array3d<Real>::of(frame.template take<Real***>("the ghosts", cut.lines, levels_, 2 * records.width())),
        records.depth};
    const Table<int> counts{frame.template take<int*>("the cycles", cut.whole.lines * levels_).data(),
                            static_cast<std::size_t>(cut.whole.lines)};
    for (int cycles = 1; ghosts.cycle < cycles; ++ghosts.cycle) {
      pack(tasks, cut.ends.size(), {records, job});
      cut.post->deliver(tasks.exec(), records.records, levels_ * records.width() * sizeof(Real), this->traffic);
      tasks.each("geokos::transport::unpack_ends", cut.ends.size(), levels_, UnpackEnds<Real>{records, ghosts});
      if (ghosts.cycle == 0 && may_need_cycles) {
        cycles = count_cycles(tasks, cut, job, ghosts, counts, workspace);
        if (cycles > 1) ghosts.cycles = counts;
      }
      ghosts.is_last_cycle = ghosts.cycle + 1 == cycles;
      for_each_part(cut, share, ghosts, [&](const LinePart& /*part*/, const Move<Real>& move) { carry(move); });
    }
  }

 private:
  void link_faces(const Exec& exec, const Globe& globe, const Owners& owners) {
    const auto all = globe.inflow_faces();
    const auto first = static_cast<std::int32_t>(this->cells.first);
    const auto key = [](const Globe::Face& face) { return std::size_t{2} * face.cell + face.axis; };
    std::vector<Address> sent, received;
    for (std::size_t cell = 0; cell < all.size(); ++cell) {
      for (const Globe::Face& face : all[cell]) {
        const int to = owners.of(cell), from = face.cell < 0 ? to : owners.of(face.cell);
        if (from != to && from == ranks_.rank()) sent.push_back({to, key(face)});
        if (from != to && to == ranks_.rank()) received.push_back({from, key(face)});
      }
    }
    const Post& post = face_post_.emplace(ranks_, sent, received);
    std::vector<Globe::Face> faces(sent.size());
    for (const Address& to : sent)
      faces[post.place_of_sent(to)] = {static_cast<std::int32_t>(to.key / 2) - first,
                                       static_cast<std::int32_t>(to.key % 2)};
    sent_faces_ = {exec, faces};
    this->inflow_faces.assign(all.begin() + first, all.begin() + first + this->cells.count);
    for (auto& pair : this->inflow_faces) {
      for (Globe::Face& face : pair) {
        if (face.cell < 0) continue;
        const int from = owners.of(face.cell);
        face = from == ranks_.rank() ? Globe::Face{face.cell - first, face.axis}
                                     : Globe::Face{post.place_of_received({from, key(face)}), 2};
      }
    }
  }

  void pack(const Tasks<Exec>& tasks, std::size_t ends, const PackEnds<Real>& kernel) const {
    constexpr const char* label = "geokos::transport::pack_ends";
    if (tasks.shape() == LaunchShape::gpu) {
      tasks.each(label, ends, levels_, kernel);
    } else if constexpr (runs_on_host<Exec>) {
      tasks.on_host(label, levels_, [&](std::size_t level) { kernel.pack_level(ends, level); });
    }
  }

  static void for_each_part(const CutSweep<Exec>& cut, Real share, Ghosts<Real> ghosts, const auto& visit) {
    for (const LinePart& part : cut.parts) {
      Move<Real> move{part.sweep, share, 1, ghosts};
      if (ghosts.cycles.data != nullptr) move.ghosts.cycles.data += part.first_line;
      visit(part, move);
      ghosts.values.data += part.sweep.lines;
    }
  }

  /// The count belongs to a whole line. It fills `counts`, and returns the largest.
  int count_cycles(const Tasks<Exec>& tasks, const CutSweep<Exec>& cut, SweepJob<Real> job, const Ghosts<Real>& ghosts,
                   const Table<int>& counts, Workspace<Exec>& workspace) {
    constexpr const char* label = "geokos::transport::raise_cycles";
    const auto copy = [&](int* to, const int* from) {
      enqueue_copy(tasks.exec(), to, from, counts_.size() * sizeof(int));
      compat::fence(tasks.exec(), label);
    };
    counts_.assign(cut.whole.lines * levels_, 1);
    copy(counts.data, counts_.data());
    for_each_part(cut, job.share, ghosts, [&](const LinePart& part, const Move<Real>& move) {
      static_cast<Move<Real>&>(job) = move;
      const Table<int> own{counts.data + part.first_line, counts.leading};
      if (tasks.shape() == LaunchShape::gpu) {
        tasks.each(label, part.sweep.lines, levels_, RaiseCycles<Real>{job, own});
      } else if constexpr (runs_on_host<Exec>) {
        using Packs = RaiseCyclesInPacks<Real>;
        Frame frame(workspace);
        const auto scratch =
            frame.template take<typename Packs::T**>(label, Packs::scratch_size(part.sweep), tasks.workers());
        tasks.on_workers(label, Packs::tasks_in(job),
                         [&](int worker, std::size_t task) { Packs(job).run(task, &scratch(0, worker), own); });
      }
    });
    copy(counts_.data(), counts.data);
    take_largest(counts_);
    copy(counts.data, counts_.data());
    return std::ranges::max(counts_);
  }

  DuplicatedRanks communicator_;
  const Ranks& ranks_ = communicator_.ranks();
  std::size_t levels_;
  Advection advection_;
  std::vector<CutSweep<Exec>> sweeps_;
  std::optional<Post> face_post_;
  Buffer<Globe::Face, Exec> sent_faces_;
  std::vector<int> counts_;
};

}  // namespace

template <class Exec, class Real>
DistributedPlan<Exec, Real>::DistributedPlan(const Exec& exec, const Ranks& ranks, const Globe& globe,
                                             std::size_t levels, const Options& options)
    : Plan<Exec, Real>(exec, globe, levels, options,
                       ranks.size() == 1 ? nullptr
                                         : std::make_shared<CutsOverRanks<Exec, Real>>(exec, ranks, globe, levels,
                                                                                       options.advection)) {}

template <class Exec, class Real>
Traffic DistributedPlan<Exec, Real>::traffic() const {
  return this->cuts() == nullptr ? Traffic{} : this->cuts()->traffic;
}

#define GEOKOS_INSTANTIATE_DISTRIBUTED(Exec)    \
  template class DistributedPlan<Exec, double>; \
  template class DistributedPlan<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_DISTRIBUTED)

}  // namespace geokos::transport
