#pragma once

// The one place that knows which version of Catch2 is installed.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
inline auto mentions(const std::string& text) { return Catch::Matchers::ContainsSubstring(text); }
#else
#include <catch2/catch.hpp>
inline auto mentions(const std::string& text) { return Catch::Matchers::Contains(text); }
#endif
