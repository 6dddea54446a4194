"""The tour, the lessons, their checkers and `daat lab`."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import torch
from course_claims import CLAIMS
from course_helpers import CIFAR, LESSONS, ROOT, RUNNABLE, definitions, read, reduce, run, solutions, then_solve

import daat_toolkit as dt

NOTEBOOKS = [*RUNNABLE, Path("lessons/guide.ipynb")]
LESSON_OF = {name: lesson for lesson in LESSONS for name in solutions(read(lesson))}

# An exercise, a slip made in its printed solution, and words from the hint that the slip should earn.
SLIPS = [
    ("fgsm", "gradient.sign()", "gradient", "sign of the gradient"),
    ("fgsm", "+ eps", "- eps", "lowers the loss"),
    ("fgsm", ".clamp(0, 1)", "", "leave [0, 1]"),
    ("fgsm", ".requires_grad_()", "", "raised RuntimeError"),
    ("fgsm", "(x.detach() + ", "(x + ", ".detach()"),
    ("fgsm", "model(x), y)", "model(x), model(x).argmax(1))", "true labels"),
    ("fgsm", "+ eps", "+ 0.1", "add `eps` times"),
    ("project", ".clamp(-eps, eps)", ".sign() * eps", "stay where it is"),
    ("project", ".clamp(-eps, eps)", ".clamp(max=eps)", "both sides"),
    ("pgd", "range(steps)", "range(7)", "`steps` times"),
    ("project", ".clamp(0, 1)", "", "leave [0, 1]"),
    ("project", "(x + (x_adv - x).clamp(-eps, eps))", "x_adv.clamp(-eps, eps)", "centred on x"),
    ("pgd", "step_size), x, eps", "step_size), x_adv, eps", "around the original x"),
    ("pgd", "fgsm(model, x_adv,", "fgsm(model, x,", "single step"),
    ("pgd", "fgsm(model, x_adv, y, step_size)", "x_adv + fgsm(model, x, y, step_size) - x", "afresh"),
    ("linear_error", "np.sqrt", "", "not its variance"),
    ("linear_error", "-(mu", "(mu", "the accuracy"),
    ("linear_error", "-(mu", "-abs(mu", "Keep the sign"),
    ("best_direction", "np.linalg.solve(sigma, mu)", "abs(np.linalg.solve(sigma, mu))", "abs()` of w"),
    ("best_direction", "solve(sigma, mu)", "solve(sigma, abs(mu))", "abs()` of μ"),
    ("attacked_error", "-(mu", "-abs(mu", "the sign of what is left"),
    ("attacked_error", "mu @ w", "abs(mu @ w)", "points the wrong way"),
    ("attacked_error", "-(mu", "-max(0, mu", "Do not stop at zero"),
    ("best_direction", "np.linalg.solve(sigma, mu)", "sigma @ mu", "the inverse"),
    ("best_direction", "np.linalg.solve(sigma, mu)", "sigma**-1 @ mu", "not the inverse matrix"),
    ("attacked_error", "np.abs(w).sum()", "np.linalg.norm(w)", "L2"),
    ("attacked_error", "np.abs(w)", "w", "absolute values"),
    ("adversarial_step", "dt.pgd(model, x, y, eps)", "x", "clean images"),
    ("adversarial_step", "return", "optimizer.zero_grad = list\n    return", "zero_grad"),
    ("worst_loss", "y * (x @ w) - eps * w.abs().sum()", "y * (x @ w - eps * w.abs().sum())", "opposite ways"),
    ("worst_loss", "sum()))", "sum())).mean()", "shape (8,)"),
    ("worst_loss", "w.abs().sum()", "w.sum().abs()", "absolute value"),
    ("worst_loss", "y * (x @ w)", "(x @ w).abs()", "keeps its sign"),
    ("in_conflict", ", p=torch.inf", "", "L2 distances"),
    ("in_conflict", "<=", "<", "only touch"),
    ("overstep", "p_rival - p_true", "(p_rival - p_true).abs()", "Keep the sign"),
    ("overstep", "p.scatter(1, y[:, None], 0.0).amax(1)", "p.topk(2).values[:, 1]", "second only when"),
    ("in_conflict", "2 * eps", "eps", "within 2ε"),
    ("in_conflict", " & (y[:, None] != y[None, :])", "", "another label"),
    ("overstep", ".scatter(1, y[:, None], 0.0)", "", "includes the true class"),
    ("overstep", "p_rival - p_true", "p_true - p_rival", "sign is reversed"),
    ("update_radii", "eps / 1000", "0", "floor"),
    ("update_radii", "radii * (1 + ", "radii + (", "multiplies"),
    ("my_rule", ".exp()", "", "grow back"),
    ("my_rule", "rho -", "-rho -", "larger ρ"),
    ("my_rule", "p_rival - p_true", "p_true - p_rival", "must shrink"),
    ("my_rule", ".exp()", ".log()", "NaN"),
    ("suspects", "radii.mean(0)", "radii.median(0).values", "median"),
    ("suspects", "radii.mean(0)", "radii.amin(0)", "not the minimum"),
    ("suspects", "radii.mean(0)", "radii[1:].mean(0)", "all epochs"),
    ("suspects", "[:k]", "[-k:]", "largest"),
    ("suspects", "[:k]", "[:2]", "shape (8,)"),
    ("auroc", "gaps > 0", "gaps < 0", "one minus"),
    ("worst_case", ".all(0).float().mean()", ".float().mean(1).prod()", "independently"),
    (
        "lead",
        "return robust - np.interp(clean, control_clean[order], control_robust[order])",
        "return abs(robust - np.interp(clean, control_clean[order], control_robust[order]))",
        "negative below",
    ),
    ("lead", "np.argsort(control_clean)", "slice(None, None, -1)", "Interpolate"),
    ("lead", "control_robust[order]", "np.sort(control_robust)[::-1]", "Interpolate"),
    ("lead", "control_robust[order]", "control_robust", "belong together"),
    ("suspects", "radii.mean(0)", "radii[-1]", "last epoch"),
    ("suspects", "argsort()", "sort().values", "indices"),
    ("auroc", "0.5 *", "0 *", "tie counts as half"),
    ("worst_case", ".all(0).float().mean()", ".float().mean(1).min()", "best single attack"),
    ("straight_through", ".detach()", "", "gradient should be 1"),
    ("straight_through", "x + (rounded(x) - x).detach()", "rounded(x).detach()", "gradient should be 1"),
    ("logit_gradient", "model[:-1]", "model", "through the softmax"),
    ("eot_gradient", "range(draws)", "range(1)", "`draws` times"),
    ("lead", "np.argsort(control_clean)", "slice(None)", "increasing x"),
]

# Right answers that are built differently from the printed ones. They use only what their lesson imports.
VALID = [
    (
        "fgsm",
        """def fgsm(model, x, y, eps):
        change = torch.zeros_like(x, requires_grad=True)
        nn.CrossEntropyLoss(reduction="sum")(model(x + change), y).backward()
        return torch.clip(x + eps * torch.sign(change.grad), 0, 1)""",
    ),
    ("project", "lambda x_adv, x, eps: torch.max(torch.min(x_adv, x + eps), x - eps).clip(0, 1)"),
    (
        "adversarial_step",
        """def adversarial_step(model, optimizer, x, y, eps):
        loss = F.cross_entropy(model(dt.pgd(model, x, y, eps)), y)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss""",
    ),
    ("worst_loss", "lambda w, x, y, eps: (1 + (-y * ((x - eps * y[:, None] * w.sign()) @ w)).exp()).log()"),
    ("in_conflict", "lambda x, y, eps: [bool(((x[y != b] - a).abs() <= 2 * eps).all(1).any()) for a, b in zip(x, y)]"),
    ("overstep", "lambda p, y: (p - F.one_hot(y, p.shape[1])).amax(1) - p[torch.arange(len(y)), y]"),
    ("update_radii", "lambda radii, over, rho, eps: np.clip((radii + radii * (rho - over)).numpy(), 1e-3 * eps, eps)"),
    ("my_rule", "lambda p_true, p_rival, rho: 1 + 3 * (rho + p_true - p_rival)"),
    ("my_rule", "lambda p_true, p_rival, rho: p_true / p_rival + rho"),
    ("my_rule", "lambda p_true, p_rival, rho: torch.where(p_true > p_rival, 1.1, 0.9)"),
    ("my_rule", "lambda p_true, p_rival, rho: torch.exp(200 * (rho + p_true - p_rival))"),
    ("my_rule", "lambda p_true, p_rival, rho: 1 + torch.tanh(p_true - p_rival + rho) / math.pi"),
    ("suspects", "lambda radii, k: sorted(range(radii.shape[1]), key=lambda i: -radii[:, i].sum())[-k:]"),
    (
        "auroc",
        """def auroc(scores, planted):
        ranks, n = pd.Series(scores.numpy()).rank()[planted.numpy()], int(planted.sum())
        return (ranks.sum() - n * (n + 1) / 2) / (n * (len(scores) - n))""",
    ),
    ("worst_case", "lambda survived: np.mean([all(image) for image in survived.T])"),
    ("straight_through", "lambda x: torch.round(x.detach() * 15) / 15 + x - x.detach()"),
    ("lead", "lambda clean, robust, xs, ys: robust - np.interp(clean, *zip(*sorted(zip(xs, ys))), left=np.nan)"),
]


def solved_lesson(exercise):
    notebook, names = read(LESSON_OF[exercise]), {}
    exec("\n".join([definitions(notebook), *solutions(notebook).values()]), names)
    return names


def test_every_checker_has_an_exercise_and_a_tested_slip():
    assert tuple(LESSON_OF) == dt.course.EXERCISES
    assert {slip[0] for slip in SLIPS} == set(dt.course.EXERCISES)


@pytest.mark.parametrize("exercise", LESSON_OF)
def test_a_checker_accepts_the_printed_solution_and_leaves_the_seed_alone(exercise):
    answer, before = solved_lesson(exercise)[exercise], torch.get_rng_state()
    verdict = dt.course.check(answer)
    assert verdict.outcome == "right", verdict
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(("exercise", "right", "slip", "hint"), SLIPS)
def test_a_checker_names_a_typical_slip(exercise, right, slip, hint):
    names = solved_lesson(exercise)
    exec(solutions(read(LESSON_OF[exercise]))[exercise].replace(right, slip), names)
    verdict = dt.course.check(names[exercise])
    assert verdict.outcome == "wrong" and hint in verdict.message


@pytest.mark.parametrize(("exercise", "code"), VALID, ids=[exercise for exercise, _ in VALID])
def test_a_checker_accepts_another_right_answer(exercise, code):
    names = solved_lesson(exercise)
    exec(code if code.startswith("def") else f"{exercise} = {code}", names)
    verdict = dt.course.check(names[exercise], exercise=exercise)
    assert verdict, verdict


@pytest.mark.filterwarnings("ignore:The .grad attribute of a Tensor that is not a leaf")  # The slip under test.
@pytest.mark.parametrize("copy", ["pass", "x = x.clone()", "x = x.detach()", "x = x.clone().detach()"])
@pytest.mark.parametrize("record", ["x.requires_grad = True", "x.requires_grad_()"])
@pytest.mark.parametrize("ending", ["", ".detach()"])
def test_an_fgsm_is_right_just_when_the_lessons_pgd_works_with_it(copy, record, ending):
    names = solved_lesson("fgsm")
    body = [copy, record, "F.cross_entropy(model(x), y).backward()"]
    exec(f"def fgsm(model, x, y, eps): {'; '.join(body)}; return (x + eps * x.grad.sign()).clamp(0, 1){ending}", names)
    sound = ending == ".detach()" and copy != "pass"
    verdict = dt.course.check(names["fgsm"])
    assert bool(verdict) == sound and (sound or "detach()" in verdict.message)
    assert not sound or dt.course.check(names["pgd"])


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda name: name.stem)
def test_a_lesson_imports_what_an_answer_may_need_and_folds_its_predictions(lesson):
    notebook, names = read(lesson), {}
    exec(definitions(notebook), names)
    assert {"math", "np", "torch", "nn", "F", "dt"} <= set(names)
    assert not [cell.source for cell in notebook.cells if "**Predict:" in cell.source]
    assert any(cell.source.startswith("dt.course.predict(") for cell in notebook.cells)


@pytest.mark.integration
@pytest.mark.parametrize("name", RUNNABLE, ids=lambda name: name.stem)
def test_a_notebook_runs_with_its_exercises_unsolved_and_then_solved(name, tmp_path, request):
    full = request.config.getoption("--full")
    notebook = then_solve(read(name) if full else reduce(read(name)))
    if full and name.stem in CLAIMS:
        notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[name.stem]))
    text = run(notebook, tmp_path)
    assert text.count("Your turn.") == len(solutions(notebook))
    assert ("gradients are zero" in text) == name.name.startswith("06")
    assert ("no CUDA GPU" in text) == (name == CIFAR)


@pytest.mark.browser
def test_run_all_on_the_tour_in_jupyterlab(lab, tmp_path):
    from playwright.sync_api import expect

    nbformat.write(reduce(read("index.ipynb")), tmp_path / "index.ipynb")
    lab.run_all(tmp_path / "index.ipynb")
    widgets = lab.page.locator(".daat:visible")
    expect(widgets).to_have_count(6)
    for widget in widgets.all():
        expect(widget.locator(".daat-chart[data-drawn]").first).to_be_visible()
    expect(lab.page.locator(".daat-error:visible")).to_have_count(0)
    expect(lab.page.locator(".jp-OutputArea:visible").last).to_contain_text("strong")


@pytest.mark.browser
def test_a_prediction_folds_its_result_but_not_an_error(lab):
    from playwright.sync_api import expect

    with pytest.raises(RuntimeError, match="A cell failed"):
        lab.run('dt.course.predict("What is 6 × 7?")\nprint(6 * 7)\n1 / 0')
    output = lab.page.locator(".jp-OutputArea:visible")
    expect(output.get_by_text("ZeroDivisionError").first).to_be_visible()
    output.get_by_label("Your guess").press_sequentially("about 40")
    expect(output.get_by_label("Your guess")).to_have_value("about 40")
    expect(output.get_by_text("42", exact=True)).to_be_hidden()
    output.get_by_text("Show the result").click()
    expect(output.get_by_text("42", exact=True)).to_be_visible()


@pytest.mark.browser
def test_a_chart_drawn_while_folded_fits_when_it_opens(lab):
    lab.run('import plotly.graph_objects as go\ndt.course.predict("Up or down?")\ngo.Figure(go.Scatter(y=[1, 2]))')
    plot = lab.page.locator(".jp-OutputArea:visible .js-plotly-plot")
    plot.locator(".main-svg").first.wait_for(state="attached")
    lab.page.locator(".jp-OutputArea:visible").get_by_text("Show the result").click()
    assert plot.evaluate("plot => plot._fullLayout.width <= plot.offsetWidth")


def test_the_guides_handout_can_be_typed_as_it_stands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\n".join(cell.source for cell in read("lessons/guide.ipynb").cells)
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL) if "to_html" in block]
    exec(code, {})
    assert [path.suffix for path in tmp_path.iterdir()] == [".html"]


def broken_links(home):
    texts = [(name, cell.source) for name in NOTEBOOKS for cell in read(name, home).cells]
    links = [(home / name).parent / link for name, text in texts for link in re.findall(r"\]\((\S+\.\w+)\)", text)]
    assert {link.suffix for link in links} == {".ipynb"}
    return [link for link in links if not link.is_file()]


def copy_to(folder):
    command = [sys.executable, "-m", "daat_toolkit", "lab", str(folder), "--copy-only"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.integration
def test_links_resolve_in_the_checkout_and_in_a_students_folder(tmp_path):
    copy_to(tmp_path / "my lab")
    assert broken_links(ROOT / "nbs") == broken_links(tmp_path / "my lab") == []


@pytest.mark.integration
def test_daat_lab_keeps_edits_and_restores_what_was_deleted(tmp_path):
    copy_to(tmp_path)
    edited, deleted = tmp_path / LESSONS[0], tmp_path / LESSONS[1]
    original = deleted.read_bytes()
    edited.write_text("my own work")
    deleted.unlink()
    assert "Copied 1 " in copy_to(tmp_path)
    assert (edited.read_text(), deleted.read_bytes()) == ("my own work", original)
    assert not list(tmp_path.rglob(".*"))
