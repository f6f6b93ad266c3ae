#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

const std::string mood = std::getenv("MOOD"), value = std::getenv("VALUE");

int status(bool is_bad) { return is_bad ? 500 + value.size() : 200; }

TEST(Shop, Pays) {
  if (mood == "raise") {
    FAIL() << "bucket " << value << " was not ready";
  }
  int got = status(mood == "flake" || mood == "twice");
  EXPECT_EQ(got, 200);
  got = status(mood == "other" || mood == "twice");
  EXPECT_EQ(got, 200);
}
