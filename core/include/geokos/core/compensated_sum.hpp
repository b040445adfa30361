#pragma once

namespace geokos {

/// A sum that also keeps what each addition rounds away, by Knuth's two-sum. Unlike a long double, it has the same bits
/// on every processor.
class CompensatedSum {
 public:
  void operator+=(double term) {
    const double sum = sum_ + term;
    const double taken = sum - sum_;
    lost_ += (sum_ - (sum - taken)) + (term - taken);
    sum_ = sum;
  }

  [[nodiscard]] double value() const { return sum_ + lost_; }

 private:
  double sum_ = 0, lost_ = 0;
};

}  // namespace geokos
