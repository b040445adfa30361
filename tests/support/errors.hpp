#pragma once

#include <gmock/gmock.h>

#include "geokos/core/error.hpp"

/// The statement must throw geokos::Error, with `text` in its message.
#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<geokos::Error>(::testing::HasSubstr(text)))
