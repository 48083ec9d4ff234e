"""The lab in Chromium and in Firefox."""

import base64
import csv
import json
import os
import re
import subprocess
import zlib
from pathlib import Path

import pytest
from conftest import PROGRAM

pytest.importorskip("selenium")
from browser import ROOT, LabPage, find_programs
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

DATA = Path(__file__).parent / "data"
LESSONS = sorted(ROOT.glob("docs/lessons/[0-9]*.md"))
PROBLEMS = """
    const shown = document.querySelector(".results").innerHTML;
    return [...[...document.querySelectorAll("main > .failure")].map((one) => one.textContent),
      ...shown.match(/.{0,60}(NaN|undefined|\\[object|>false<).{0,20}/g) ?? [],
      ...document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : []];
"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def page(request, site, tmp_path_factory):
    if len(find_programs(request.param)) < 2:
        pytest.skip(f"it needs {request.param} and its WebDriver server")
    page = LabPage(request.param, (site / "index.html").as_uri(), tmp_path_factory.mktemp("saved"))
    yield page
    page.driver.quit()


@pytest.fixture
def one_browser(page):
    """For what does not depend on the browser, which Firefox runs only with HGEMMSIM_THOROUGH."""
    if page.driver.name == "firefox" and not os.environ.get("HGEMMSIM_THOROUGH"):
        pytest.skip("it runs with HGEMMSIM_THOROUGH=1")


def native(tmp_path, request):
    (tmp_path / "request.json").write_text(json.dumps(request))
    return json.loads(
        subprocess.check_output([PROGRAM, "lab", "--answer", tmp_path / "request.json"])
    )


def in_browser(page, request):
    text = page.evaluate(
        "return JSON.stringify(await lab.simulator.ask(JSON.parse(args[0])))", json.dumps(request)
    )
    return json.loads(text)


def rounded(answer):
    """The two mathematical libraries may differ in the last bit of a derived figure."""
    return json.loads(json.dumps(answer), parse_float=lambda text: float(f"{float(text):.12g}"))


def link(experiment, **more):
    state = json.dumps({"version": 1, "experiment": experiment, **more}).encode()
    return "page=workbench&state=" + base64.urlsafe_b64encode(zlib.compress(state)).decode().rstrip(
        "="
    )


def replace_in_editor(page, old, new):
    page.evaluate(
        """const { mirror } = lab.bench.editor;
        const at = mirror.getValue().indexOf(args[0]);
        const [from, to] = [at, at + args[0].length].map((index) => mirror.posFromIndex(index));
        mirror.replaceRange(args[1], from, to);""",
        old,
        new,
    )


def marks(page):
    """The marks in the editor's present text, each as (the line's text, the message)."""
    return page.evaluate(
        """const { widgets, mirror } = lab.bench.editor;
        return widgets.filter(({ document }) => document === mirror.getDoc())
          .map(({ handle, widget }) => [handle.text.trim(), widget.node.textContent]);"""
    )


def type_keys(page, *keys):
    ActionChains(page.driver).send_keys(*keys).perform()


def tab_to(page, name):
    for _ in range(80):
        type_keys(page, Keys.TAB)
        if page.driver.switch_to.active_element.accessible_name.strip().startswith(name):
            return
    pytest.fail(f"Tab never reaches '{name}'")


def test_every_command_of_the_lessons_has_the_native_answer(page, tmp_path):
    """Both browsers run the same module, so they divide the lessons. With HGEMMSIM_THOROUGH, they
    take all of them, and otherwise half."""
    step = 2 if os.environ.get("HGEMMSIM_THOROUGH") else 4
    for lesson in LESSONS[step - 1 if page.driver.name == "firefox" else 0 :: step]:
        page.load(f"page=docs/lessons/{lesson.name}")
        page.evaluate("for (const one of document.querySelectorAll('details')) one.open = true")
        commands = re.findall(r"(?m)^hgemmsim .*", lesson.read_text())
        buttons = page.find_all(".command button:first-child")
        for command, button in zip(commands, buttons, strict=True):
            page.press(button)
            assert (page.wait(), page.evaluate(PROBLEMS)) == ("done", []), command
            experiment, answer = json.loads(
                page.evaluate(
                    "const [run] = lab.bench.results.runs;"
                    "return JSON.stringify([run.experiment, run.answer])"
                )
            )
            if command.startswith("hgemmsim challenge"):
                solved = page.find("[role=status]").text.endswith(" Solved.")
                assert solved != command.endswith("exits with 1."), command
            elif command.split()[1] in ("run", "profile"):
                report = json.loads(
                    subprocess.run(
                        [
                            PROGRAM,
                            *re.sub(r"--html \S+|#.*", "", command).split()[1:],
                            "--json",
                            "-",
                        ],
                        capture_output=True,
                        check=False,
                    ).stdout
                )
                assert answer["report"]["counters"] == report.get("report", report)["counters"], (
                    command
                )
                assert answer["report"]["cycles"] == report.get("report", report)["cycles"], command
            else:
                assert rounded(answer) == rounded(
                    native(tmp_path, {"ask": "run", "experiment": experiment})
                ), command
        broken = "for (const one of document.images) { one.loading = 'eager'; await one.decode(); }"
        page.evaluate(broken)


@pytest.mark.usefixtures("one_browser")
def test_every_kind_of_kernel_has_the_native_cycles_and_bits(page, tmp_path):
    page.load()
    sizes = {"M": "256", "N": "256", "K": "128"}
    for name, gpu, isa in [
        ("register-tiled", "t4", "sass"),
        ("wmma-staged", "v100", "ptx"),
        ("double-buffered", "rtx4090", "sass"),
        ("mma-pipelined", "a100", "ptx"),
        ("persistent", "h100", "sass"),
        ("library", "h200", "ptx"),
        ("tcgen05-pairs", "b200", "sass"),
    ]:
        experiment = {"input": name, "gpu": gpu, "isa": isa, "params": sizes, "checks": "values"}
        request = {"ask": "run", "experiment": experiment}
        answer = in_browser(page, request)
        assert answer["report"]["check"]["passed"], name
        expected = native(tmp_path, request)
        # The reference product, which only judges the result, uses FMA where the host has it.
        for one in (answer, expected):
            del one["report"]["check"], one["figures"]
        assert rounded(answer) == rounded(expected), name


def test_directed_rounding_has_the_bits_of_an_h100(page):
    page.load()
    experiment = {"input": "lessons/textbook", "checks": "values"}
    experiment |= {
        "code": (DATA / "rounding.ptx").read_text(),
        "launch": (DATA / "rounding.yaml").read_text(),
    }
    outputs = in_browser(page, {"ask": "run", "experiment": experiment})["outputs"]
    recorded = json.loads((DATA / "rounding-h100.json").read_text())
    assert [outputs["singles"], outputs["doubles"]] == [recorded["singles"], recorded["doubles"]]


def test_every_view_takes_its_controls_and_fits(page):
    """Chromium has the width of a phone, and Firefox that of a laptop."""
    page.resize(1440 if page.driver.name == "firefox" else 375, 800)
    gemm = {"input": "lessons/gemm", "params": {"M": "64", "N": "64", "K": "64"}}
    page.load(
        link(gemm, baseline={"input": "lessons/tile-f32", "gpu": "v100"}).replace(
            "workbench", "docs/lessons/08-tensor-core.md"
        )
    )
    views = [tab.text for tab in page.find_all("[data-view]")]
    assert len(views) == 11
    for view in views:
        page.click(view)
        page.evaluate(
            """const all = (selector) => document.querySelectorAll(`.side ${selector}`);
            for (const button of all("button:not(.quote)")) button.click();
            for (const slider of all("[type=range]")) {
              for (slider.value of [0, slider.max]) slider.dispatchEvent(new Event("input"));
            }"""
        )
        assert page.evaluate(PROBLEMS) == [], view
    page.resize(1440, 900)


@pytest.mark.usefixtures("one_browser")
def test_errors_conflicts_and_races_show_on_their_lines(page):
    page.load(link({"input": "lessons/transpose", "params": {"N": "64"}, "checks": "races"}))
    [(line, message)] = marks(page)
    assert (line.endswith("// A column."), message.startswith("Bank conflict: 4,096")) == (
        True,
        True,
    )
    page.click("transpose.ptx")
    replace_in_editor(page, "bar.sync", "baz.sync")
    page.click("Run")
    assert any(
        line.startswith("baz.sync") and "not supported" in text for line, text in marks(page)
    )
    replace_in_editor(page, "baz.sync", "// ")
    page.click("Run")
    racing = {
        line.split(".")[0]
        for line, text in marks(page)
        if "other access" in text or "conflicts with" in text
    }
    assert racing == {"ld", "st"}


def test_a_link_holds_the_whole_state(page):
    page.load(link({"input": "traces/examples/bank-conflicts.trace"}))
    assert [line.split()[0] for line, _ in marks(page)] == ["ld.shared.u32", "ldmatrix.shared.u16"]
    page.click("Keep to compare")
    replace_in_editor(page, "at=128*lane ", "at=16*lane  # é <b>")
    page.find("[data-focus=keys]").send_keys("shared.banks", Keys.TAB)
    page.find("[data-focus='key shared.banks']").send_keys(Keys.END, Keys.BACKSPACE * 2, "16")
    page.click("Run")
    page.click("Banks")
    address = page.evaluate("await lab.saveState(); return location.hash.slice(1)")
    before = page.find(".results").text
    assert "shared.banks=16, edited code" in before
    page.load(address)
    assert page.find(".results").text == before
    assert "# é <b>" in page.evaluate("return lab.bench.editor.mirror.getValue()")


def test_text_from_a_link_stays_text(page):
    markup = "<img src=x onerror=document.title='run'>"
    textbook = (
        (ROOT / "kernels/lessons/textbook.ptx").read_text().replace("10;", f"10; // {markup}")
    )
    for fragment in (
        link({"input": markup}),
        link({"input": "naive", "params": {"M": markup, markup: "1"}, "set": {markup: markup}}),
        link(
            {"input": "lessons/textbook", "isa": "as-written", "code": textbook}, view="divergence"
        ),
        link(
            {"input": "access"}, challenge="constructor", view="__proto__", focus={"line": markup}
        ),
        link({"input": "naive"})[:-6],
        f"page={markup}",
    ):
        page.load(fragment)
        assert not page.find_all("img")
        assert "run" not in page.driver.title
        assert not [text for text in page.evaluate(PROBLEMS) if "cannot be opened" not in text]


def test_a_long_run_can_be_stopped(page):
    page.load(link({"input": "lessons/textbook", "isa": "as-written", "limit": 10**15}))
    replace_in_editor(page, "bra G;", "bra E;")
    page.button("Run").click()
    page.button("Stop").click()
    assert page.wait() == "stopped"
    page.click("Undo my edits")
    page.click("Run")
    assert page.wait() == "done"


def test_a_challenge_is_solved_and_handed_in_by_keyboard_alone(page):
    page.load("page=docs/lessons/03-bank-conflicts.md")
    page.evaluate("localStorage.clear()")
    page.load("page=docs/lessons/03-bank-conflicts.md")
    tab_to(page, "Your prediction")
    type_keys(page, "all in bank 0")
    tab_to(page, "Run hgemmsim challenge transpose")
    type_keys(page, Keys.ENTER)
    page.wait()
    tab_to(page, "SWIZZLE")
    type_keys(page, "31", Keys.ENTER)
    page.wait()
    assert page.find("[role=status]").text.endswith(" Solved.")
    tab_to(page, "Code")
    tab_to(page, "Banks")  # The editor has let go of Tab.
    type_keys(page, Keys.SPACE)
    tab_to(page, "Step")
    type_keys(page, Keys.ARROW_LEFT)
    assert "Wavefront 1 of 1" in page.find(".sides").text

    page.load("page=answers")
    tab_to(page, "Your name")
    type_keys(page, "Zoë", Keys.TAB, Keys.ENTER)
    saved = page.downloads / "Zoë.json"
    WebDriverWait(page.driver, 20).until(lambda _: saved.exists() and saved.stat().st_size > 0)
    [grade] = csv.DictReader(
        subprocess.check_output([PROGRAM, "grade", page.downloads], text=True).splitlines()
    )
    assert (grade["student"], grade["solved"], grade["transpose"]) == ("Zoë", "1", "1")
    page.load("page=docs/lessons/03-bank-conflicts.md")
    assert page.find(".prediction").get_attribute("value") == "all in bank 0"


@pytest.mark.usefixtures("one_browser")
def test_only_the_students_own_runs_are_answers_and_they_resume(page):
    saved = (
        "return [lab.answers.saved.solved.transpose, lab.answers.saved.attempts.transpose?.params]"
    )
    page.load()
    page.evaluate("localStorage.clear()")
    solution = {"input": "lessons/transpose", "params": {"N": "256", "SWIZZLE": "31"}}
    page.load(link(solution, challenge="transpose").replace("workbench", "answers"))
    assert page.find("[role=status]").text.endswith(" Solved.")
    assert page.evaluate(saved) == [None, None]
    opener = "Open: A transpose without bank conflicts"
    page.click(opener)
    page.find("[data-focus='param SWIZZLE']").send_keys(Keys.END, Keys.BACKSPACE, "3", Keys.ENTER)
    page.wait()
    assert "Not solved yet" in page.find("article").text
    page.click(opener)
    assert page.find("[data-focus='param SWIZZLE']").get_attribute("value") == "3"
    assert page.evaluate(saved) == [False, {"N": "256", "SWIZZLE": "3"}]


@pytest.mark.usefixtures("one_browser")
def test_the_form_shows_what_runs(page):
    page.load(link({"input": "lessons/transpose", "params": {"N": "64"}}))
    page.click("transpose.yaml")
    replace_in_editor(page, "PITCH: 32", "PITCH: 33")
    page.click("Run")
    assert page.find("[data-focus='param PITCH']").get_attribute("value") == "33"
    page.evaluate(
        """const run = lab.bench.run();
        lab.bench.edit(() => { lab.bench.state.experiment.warm = true; });
        await run;"""
    )
    assert page.wait() == "changed"

    page.evaluate("await lab.bench.chooseInput('lessons/gemm')")
    page.click("gemm.ptx")
    replace_in_editor(page, ".version", "// Mine.\n.version")
    assert not page.find("[data-focus='param SWIZZLE']").is_enabled()
    page.evaluate("await lab.bench.chooseInput('lessons/transpose')")
    assert page.find("[data-focus='param PITCH']").get_attribute("value") == "33"


@pytest.mark.usefixtures("one_browser")
def test_back_returns_to_the_place_in_a_lesson(page):
    page.load("page=docs/lessons/04-divergence.md")
    page.evaluate("scrollTo({ top: 900, behavior: 'instant' }); location.hash = 'page=answers'")
    WebDriverWait(page.driver, 5).until(lambda _: "My answers" in page.driver.title)
    page.driver.back()
    WebDriverWait(page.driver, 5).until(lambda _: page.evaluate("return scrollY") == 900)


@pytest.mark.usefixtures("one_browser")
def test_cuda_is_compiled_only_by_the_local_server_and_only_on_request(page, served):
    if "key=" not in served:
        pytest.skip("it needs nvcc")
    source = (ROOT / "kernels/lessons/transpose.cu").read_text()
    state = link({"input": "lessons/transpose", "params": {"N": "64"}, "cuda": source + "\n"})
    page.load(state)
    page.click("Run")
    assert "only on the page that 'hgemmsim lab' serves" in page.find(".results").text
    page.load(state, served)
    assert (page.wait(), "key" in page.driver.current_url.split("#")[0]) == ("waiting", False)
    replace_in_editor(page, "= tile[x * pitch", "= tile[x * pitc")
    page.click("Run")
    assert any(line.endswith("// A column.") and "pitc" in text for line, text in marks(page))
    replace_in_editor(page, "tile[x * pitc + (y ^ (x & swizzle))]", "tile[y * pitch + x]")
    page.click("Run")
    assert (page.wait(), marks(page)) == ("done", [])
    assert (
        page.evaluate("return lab.bench.results.runs[0].answer.report.counters.shared_wavefronts")
        == 256
    )
