#pragma once

namespace geokos::detail {

/// Borrows a functor and hides its type, so that the code which calls it is compiled once for all functors.
template <class... Arguments>
class Borrowed {
 public:
  template <class Functor>
  explicit Borrowed(const Functor& functor) : functor_(&functor), call_(&call<Functor>) {}
  void operator()(Arguments... arguments) const { call_(functor_, arguments...); }

 private:
  template <class Functor>
  static void call(const void* functor, Arguments... arguments) {
    (*static_cast<const Functor*>(functor))(arguments...);
  }

  const void* functor_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace geokos::detail
