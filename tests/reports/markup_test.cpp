#include "reports/html/markup.h"

#include <type_traits>

#include "tests/support/catch.h"

namespace tgauge::html {
namespace {

template <auto Make>
concept Compiles = requires { typename std::bool_constant<(Make(), true)>; };

static_assert(Compiles<[]() consteval { return Tag("p.note"); }>);
static_assert(!Compiles<[]() consteval { return Tag("script"); }>);
static_assert(Compiles<[]() consteval { return AttributeName("title"); }>);
static_assert(!Compiles<[]() consteval { return AttributeName("onclick"); }>);
static_assert(!Compiles<[]() consteval { return AttributeName("href"); }>);
static_assert(!std::is_constructible_v<Tag, std::string>);

TEST_CASE("strings are escaped once, in content and in attributes") {
  const std::string text = R"(<&">)";
  CHECK(element("p.a.b", {{"title", text}, {"class", text}}, element("b", text), "!").source() ==
        R"(<p class="a b &lt;&amp;&quot;&gt;" title="&lt;&amp;&quot;&gt;">)"
        "<b>&lt;&amp;&quot;&gt;</b>!</p>");
  CHECK(link_to("\"", "x").source() == R"(<a href="#&quot;">x</a>)");
}

TEST_CASE("what isn't a character that can be seen is spelled out") {
  CHECK(Markup("é\t€\n𝜋").source() == "é\t€\n𝜋");
  CHECK(Markup(std::string(1, '\0')).source() == R"(\x00)");
  CHECK(Markup("\xc2\x85").source() == R"(\u0085)");
  CHECK(Markup("\xe2\x82<").source() == R"(\xe2\x82&lt;)");
  CHECK(Markup("\xc0\xbc").source() == R"(\xc0\xbc)");
  CHECK(Markup("\xf4\x90\x80\x80").source() == R"(\xf4\x90\x80\x80)");
}

TEST_CASE("text is cut between characters") {
  CHECK(shortened("ééé", 3) == "ééé");
  CHECK(shortened("éééé", 3) == "éé…");
}

}  // namespace
}  // namespace tgauge::html
