"""TheoremExplorer's JavaScript, run without a browser and held to dt.theory."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from deno import find_deno_bin
from scipy import stats

import daat_toolkit as dt
from daat_toolkit import theory
from daat_toolkit.theory.plane import covariance, direction

pytestmark = pytest.mark.integration
SCRIPTS = Path(theory.__file__).parent.parent / "widgets" / "js" / "theorem"
NOISE = theory.sample([0, 0], np.eye(2), 200)[0].tolist()


def run_script(body, given):
    """The value of a function body that sees `given` and every export of the explorer's mathematics."""
    files = [(SCRIPTS / f"{name}.js").as_uri() for name in ("normal", "study", "words", "handles")]
    source = f"""for (const file of {json.dumps(files)}) Object.assign(globalThis, await import(file));
        const given = {json.dumps(given)}, noise = {NOISE};
        console.log(JSON.stringify((() => {{ {body} }})()));"""
    command = [find_deno_bin(), "run", "--no-config", "--no-remote", f"--allow-read={SCRIPTS}", "-"]
    done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def random_state(seed):
    """Anywhere in the controls' ranges; in one scene of three, at their ends and at zero."""
    random = np.random.default_rng(seed)

    def between(low, high, *special):
        return float(random.choice([low, high, *special]) if seed % 3 == 0 else round(random.uniform(low, high), 2))

    state = {name: between(-3, 3, 0, 0, 0.4, -0.05) for name in ("mu1", "mu2")}
    state |= {name: between(0.15, 2, 1) for name in ("spread1", "spread2")}
    state |= {"correlation": between(-0.95, 0.95, 0), "angle": round(between(-180, 180, 0, 90))}
    state |= {"eps": between(0, 1, 0.01, 0.4), "rho": between(0, 1, 0.3), "norm": str(random.choice(["l2", "linf"]))}
    state |= {"daat": bool(random.random() < 0.5), "whiten": bool(random.random() < 0.2)}
    return state | {"chart": str(random.choice(["error", "trade-off"]))}


STATES = [random_state(seed) for seed in range(300)]


def classes(state):
    return [state["mu1"], state["mu2"]], covariance(state["spread1"], state["spread2"], state["correlation"])


def errors(curve):
    return np.array([[point["natural"], point["attacked"]] for point in curve], dtype=float)


def close(expected, rel=1e-7):
    return pytest.approx(np.asarray(expected), rel=rel, abs=1e-300, nan_ok=True)


def test_the_script_agrees_with_the_library_on_300_scenes():
    body = """return given.map((state) => {
        const found = study(state, noise), widest = Math.max(state.eps, 1);
        const byRadius = fitKinds(found).map((kind) => [kind, errorsByRadius(found, kind, widest)]);
        const match = found.boundaries.daat && fixedMatch(found, found.boundaries.daat);
        return { ...found, match, byRadius: Object.fromEntries(byRadius), byAngle: errorsByAngle(found, [-180, 33]) };
    })"""
    with_daat = 0
    for state, found in zip(STATES, run_script(body, STATES), strict=True):
        options = {"eps": state["eps"], "norm": state["norm"], "rho": state["rho"] if state["daat"] else None}
        study = theory.study(*classes(state), direction(state["angle"]), **options)
        scores = [study.c, study.c_attacked, study.c_bayes]
        assert [found["z"], found["zAttacked"], found["zBayes"]] == pytest.approx(scores, abs=1e-9), state
        assert np.abs([point["x"] for point in found["points"]] - study.x).max() < 1e-9
        assert found["boundaries"].keys() == study.boundaries.keys(), state
        for name, boundary in study.boundaries.items():
            assert found["boundaries"][name]["w"] == pytest.approx(boundary.w, abs=1e-6), (name, state)
            assert errors([found["boundaries"][name]]) == close([boundary[2:]], rel=1e-5), (name, state)
        assert found["byRadius"].keys() == study.by_radius.keys()
        for kind, curve in study.by_radius.items():
            assert errors(found["byRadius"][kind]) == close(np.column_stack(curve[1:])), (kind, state)
        at = study.by_angle.at.searchsorted([-180, 33])
        assert errors(found["byAngle"]) == close(np.column_stack(study.by_angle[1:])[at])
        if study.radii is not None:
            with_daat += 1
            assert [point["radius"] for point in found["points"]] == pytest.approx(study.radii, abs=1e-5), state
            radius = found["match"]["radius"] if found["match"]["same"] else None
            assert radius == pytest.approx(study.matching_radius, abs=1e-3), state
    assert with_daat > 60


def test_the_normal_distribution_keeps_its_precision_in_the_tail():
    z = np.linspace(-37, 9, 461)
    assert run_script("return given.map(normalCdf)", z.tolist()) == close(stats.norm.cdf(z), rel=1e-11)


def test_about_one_interval_in_twenty_misses_the_error():
    state = {"mu1": 1, "mu2": 0.5, "spread1": 0.7, "spread2": 1.5, "correlation": 0.8}
    body = """const count = (_, seed) => countMistakes(modelOf(given), [0.6, 0.8], normalPoints(2000, seed));
        return Array.from({ length: 400 }, count)"""
    counts, error = run_script(body, state), theory.linear_error([0.6, 0.8], *classes(state))
    assert 8 <= sum(not count["low"] <= error <= count["high"] for count in counts) <= 34
    wilson = stats.binomtest(round(counts[0]["error"] * 2000), 2000).proportion_ci(method="wilson")
    assert [counts[0]["low"], counts[0]["high"]] == pytest.approx(list(wilson))


def sentences(states):
    return run_script("return given.map((state) => sentence(study(state, noise), state))", states)


def test_every_sentence_has_its_numbers_and_fits_on_two_lines():
    assert [text for text in sentences(STATES) if "NaN" in text or "undefined" in text or len(text) > 230] == []


def test_each_scene_makes_its_point_and_extremes_are_explained():
    points = [
        ({"preset": "round"}, "straight along μ, at 45°, and errs 7.86%"),
        ({"preset": "correlated"}, "long, noisy axis, to −27°, and errs 13.2%"),
        ({"preset": "proof"}, "√(μᵀΣ⁻¹μ) = 1.12"),
        ({"preset": "fragile"}, "The price is 3.3"),
        ({"preset": "linf"}, "gives x₂ no weight at all"),
        ({"preset": "daat"}, "One fixed radius of 0.27 does the same"),
        ({"preset": "limit", "angle": 0}, "beaten by the radius 0.40"),
        ({"mu1": 0, "mu2": 0}, "the two classes are the same"),
        ({"mu1": 0.3, "mu2": 0.4, "eps": 0.6, "daat": True}, "the origin, which is 0.50 away"),
        ({"preset": "fragile", "eps": 0.7}, "the attack takes 0.70 from a mean of 0.61"),
        ({"angle": -150}, "swaps the classes"),
        ({"preset": "round", "eps": 0.3}, "robustness costs no accuracy"),
        ({"daat": True}, "nothing to trade"),
    ]
    texts = sentences([dt.widgets.TheoremExplorer(**options).state for options, _ in points])
    assert [(point, text) for (_, point), text in zip(points, texts, strict=True) if point not in text] == []


def test_dragging_the_end_of_an_axis_turns_and_stretches_the_ellipse():
    # Variances of 1 and ¼ along the axes become 2 and ¼ along the diagonals.
    found = run_script("return reshaped(given, [2, 0], [2, 2])", [[1, 0], [0, 0.25]])
    assert covariance(**found) == pytest.approx(np.array([[1.125, 0.875], [0.875, 1.125]]))
