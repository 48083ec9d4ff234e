#include "tests/analysis/views_test.hpp"

namespace hgemmsim {
namespace {

class WebPage : public Cli {
 protected:
  /// Opens page.html, uses its controls, and expects these sections and nothing amiss. Gives the
  /// document's body as it then is.
  std::string expect_sound(const Words& sections, const std::string& size,
                           const std::string& theme) const {
    std::string page = read_file(path("page.html"));
    write_file(path("used.html"),
               page.insert(page.rfind("</body>"),
                           "<script>" + read_file(source("tests/analysis/data/exercise-page.js")) +
                               "</script>"));
    // Its sandbox cannot start as root, or in most containers.
    const std::string document =
        start({"chromium", "--headless", "--no-sandbox", "--disable-gpu",
               "--disable-background-networking", "--user-data-dir=browser",
               "--window-size=" + size, "--dump-dom",
               "file://" + path("used.html").string() + "?theme=" + theme})
            .output;
    const std::size_t title = document.find("<title>") + 7;
    const Json found = Json::parse(document.substr(title, document.find("</title>") - title));
    Json expected = {{"drawn", "true"},   {"sections", sections},  {"failures", Json::array()},
                     {"blank_charts", 0}, {"unset_values", false}, {"too_wide", false},
                     {"injected", 0},     {"tips", found["tips"]}};
    EXPECT_EQ(found, expected);
    for (const Json& tip : found["tips"]) EXPECT_THAT(tip.dump(), HasSubstr("Warp "));
    const std::size_t main = document.find("<main>");
    return document.substr(main, document.find("</main>") - main);
  }

  bool lacks_browser() const { return start({"sh", "-c", "command -v chromium"}).status != 0; }

  /// A kernel that has markup in its source, its file's name and its workload's.
  Words kernel_with_markup() const {
    std::string ptx = read_file(source("traces/listings/lessons/if-else.sm_75.ptx"));
    const std::string named = "kernels/lessons/if-else.cu";
    write_file(path("k.ptx"), ptx.replace(ptx.find(named), named.size(), "<img src=b>.cu"));
    std::string lines;
    for (int line = 0; line < 14; ++line)
      lines += "x < y // </script><!-- <img src=a> &amp; \xff\r\n";
    write_file(path("<img src=b>.cu"), lines);
    std::string workload = read_file(source("kernels/lessons/if-else.yaml"));
    write_file(path("<img src=c>.yaml"),
               workload.replace(workload.find("if-else.cu"), 10, "k.ptx"));
    return {"<img src=c>.yaml", "--param", "BLOCKS=2", "--param", "ROUNDS=4"};
  }
};

TEST_F(WebPage, HoldsNoMarkupOfTheUsersAndNeedsNoOtherFile) {
  output_of(Words{"run", "--html", "page.html"} + kernel_with_markup());
  const std::string page = read_file(path("page.html"));
  EXPECT_THAT(page, HasSubstr(R"(\u003c/script>\u003c!-- \u003cimg src=a>)"));
  for (const char* tag : {"<img", "<link", "<script src", "<!--", "@import"})
    EXPECT_THAT(page, Not(HasSubstr(tag)));
}

TEST_F(WebPage, IsRefusedBeforeTheRunIfTheChartsAreMissing) {
  const Outcome outcome = start({"HGEMMSIM_CHART_JS=absent.js", "hgemmsim", "run", "naive", "--mnk",
                                 "8192", "--html", "page.html"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("libjs-chart.js"));
}

TEST_F(WebPage, StaysSmallWhenItsTimelineIsFull) {
  output_of({"profile", "mma-pipelined", "--mnk", "128,128,16384", "--html", "page.html"});
  const std::string page = read_file(path("page.html"));
  const std::size_t data = page.find(R"({"format":"hgemmsim profile")");
  const Json timeline =
      Json::parse(page.substr(data, page.find("</script>", data) - data))["timeline"];
  EXPECT_LT(timeline["until"], timeline["end"]);
  EXPECT_LT(page.size(), 3'000'000);
}

TEST_F(WebPage, OfALaunchWorksInABrowser) {
  if (lacks_browser()) GTEST_SKIP() << "it needs chromium";
  output_of({"run", "wmma-staged", "--mnk", "130,70,40", "--check-races", "--html", "page.html"});
  expect_sound({"Findings", "Roofline", "Source", "Timeline", "Banks", "Coalescing", "Tile copy",
                "Divergence"},
               "1366,768", "light");
  output_of(Words{"profile", "--html", "page.html"} + kernel_with_markup());
  EXPECT_THAT(
      expect_sound({"Findings", "Roofline", "Source", "Timeline", "Coalescing", "Divergence"},
                   "1920,1080", "dark"),
      HasSubstr("// &lt;/script&gt;&lt;!-- &lt;img src=a&gt; &amp;amp;"));
  output_of({"profile", source("traces/examples/bank-conflicts.trace"), "--html", "page.html"});
  expect_sound({"Findings", "Roofline", "Source", "Timeline", "Banks"}, "1024,768", "light");
}

TEST_F(WebPage, OfASweepWorksInABrowser) {
  if (lacks_browser()) GTEST_SKIP() << "it needs chromium";
  write_file(path("shapes.csv"), "name,M,N,K\n<img src=a>,16,16,16\nragged,8,8,8");
  output_of({"sweep", "wmma", "naive", "--shapes", "shapes.csv", "--vary", "dram.latency=1..3x",
             "--html", "page.html"});
  expect_sound({"Trends", "Best kernel", "Pareto", "Failures", "Points"}, "1366,768", "dark");
}

TEST_F(WebPage, OfAValidationWorksInABrowser) {
  if (lacks_browser()) GTEST_SKIP() << "it needs chromium";
  output_of({"validate", "wmma", "mma-pipelined", "--mnk", "256", "--measurements", "h100",
             "--html", "page.html"});
  expect_sound({"Time", "Counters", "Cases"}, "1366,768", "dark");
}

}  // namespace
}  // namespace hgemmsim
