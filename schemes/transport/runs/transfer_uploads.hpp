#pragma once
// Brings a window's transfers to a GPU, through pinned memory and on a stream of their own. There is room for two
// windows, so that one can arrive while the kernels use the other.

#include "geokos/transport.hpp"
#include "geokos/transport/held_state.hpp"

namespace geokos::transport {

template <class Exec, class Real>
class TransferUploads {
 public:
  /// It returns once the copy is enqueued.
  void start(const WindowFlow& inputs) {
    stream_.wait();
    const std::size_t count = inputs.x_transfer.size() + inputs.y_transfer.size() + inputs.z_transfer.size();
    if (pinned_.size() == 0) {
      pinned_ = {"geokos::transport::staging", count * sizeof(Real)};
      for (Buffer<Real, Exec>& buffer : buffers_) buffer = Buffer<Real, Exec>(count);
    }
    Real* to = reinterpret_cast<Real*>(pinned_.data());
    for (const CellRows& values : {inputs.x_transfer, inputs.y_transfer, inputs.z_transfer}) to = values.copy_to(to);
    enqueue_copy(stream_.exec(), buffers_.at(spare_).data(), pinned_.data(), pinned_.size());
    arriving_ = inputs.window;
  }

  /// Waits for the window, which it uploads first unless that has been started. The window before must be done with.
  Flow<Exec, Real> take(const WindowFlow& inputs, std::size_t cells) {
    if (arriving_ != inputs.window) start(inputs);
    stream_.wait();
    arriving_.reset();
    const Real* next = buffers_.at(std::exchange(spare_, 1 - spare_)).data();
    const auto field = [&](const CellRows& values) {
      return values.size() == 0
                 ? Field<const Real**, Exec>()
                 : Field<const Real**, Exec>(std::exchange(next, next + values.size()), cells, values.size() / cells);
    };
    return {field(inputs.x_transfer), field(inputs.y_transfer), field(inputs.z_transfer)};
  }

 private:
  Stream<Exec> stream_;
  Allocation<typename Stream<Exec>::StagingSpace> pinned_;
  std::array<Buffer<Real, Exec>, 2> buffers_;
  std::size_t spare_ = 0;
  std::optional<std::size_t> arriving_;
};

}  // namespace geokos::transport
