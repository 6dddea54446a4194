"""TheoremExplorer's JavaScript, run without a browser and held to dt.theory."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from deno import find_deno_bin
from scipy import stats

import daat_toolkit as dt
from daat_toolkit import theory
from daat_toolkit.theory.plane import covariance, direction
from daat_toolkit.widgets.theorem_explorer import _GROUPS

pytestmark = pytest.mark.integration
SCRIPTS = Path(theory.__file__).parent.parent / "widgets" / "js" / "theorem"
NOISE = theory.sample([0, 0], np.eye(2), 200)[0].tolist()


def run_script(body, given):
    """The value of a function body that sees `given` and every export of the explorer's mathematics."""
    files = [(SCRIPTS / f"{name}.js").as_uri() for name in ("normal", "study", "groups", "words", "handles")]
    source = f"""for (const file of {json.dumps(files)}) Object.assign(globalThis, await import(file));
        const given = {json.dumps(given)}, noise = {NOISE}, ends = {json.dumps(_GROUPS)};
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


def check_sentence(text, facts):
    """Each number in the text must stand in one of the phrases of `facts`, and be that phrase's value as rounded."""
    number, rest = r"(−?\d+(?:\.\d+)?(?:e-\d+|%)?)", text
    for phrase, values in facts.items():
        if not (match := re.search(re.escape(phrase).replace(r"\#", number), text)):
            continue
        assert values is not False and values is not np.False_, text
        for written, value in zip(match.groups(), () if values is True else values, strict=True):
            shown, exact = float(written.strip("%").replace("−", "-")), value * (100 if "%" in written else 1)
            slack = (
                0.051 * exact + 1e-300 if "e" in written else 0.51 * 0.1 ** len(written.strip("%").partition(".")[2])
            )
            assert abs(shown - exact) <= slack, (text, phrase, value)
        rest = rest.replace(match.group(), "")
    assert not re.search(r"(?<!L)[0-9]", rest), text


def plain_facts(study):
    """What each phrase must say of this scene, by dt.theory."""
    mu, sigma, eps, found = study.mu, study.sigma, study.eps, study.boundaries
    chosen, bayes, at, daat = (found.get(name) for name in ("chosen", "bayes", "logistic", "daat"))
    facts = {
        "With μ = 0": bayes is None,
        "gets # of them wrong": [chosen.natural],
        "attack of #": [eps],
        "raises your line's error from # to #": [chosen.natural, chosen.attacked],
        "swaps the classes and errs #": chosen.natural > 0.5 and [chosen.natural],
        "ε = # is beyond the margin": at is None and [eps],
        "the origin, which is # away": [np.linalg.norm(mu, {"l2": 2, "linf": np.inf}[study.norm])],
        "with w = 0": at is None,
        "the attack takes # from a mean of #": chosen.attacked > 0.5 and [study.lost_margin, mu @ chosen.w],
        "boundary is # from": [-study.c],
        "boundary is # on the wrong side": [study.c],
        "√(μᵀΣ⁻¹μ) = #": [-study.c_bayes],
        "nothing to trade": at is None or bool(at.attacked <= 1e-4),
    }
    if bayes:
        facts["best line gets # wrong"] = [bayes.natural]
        facts["it turns #°"] = [np.degrees(np.arccos(np.clip(bayes.w @ mu / np.linalg.norm(mu), -1, 1)))]
        facts["No line does noticeably better"] = bool(chosen.natural - bayes.natural < 0.01)
    if at:
        facts["errs # under attack, at the price of # natural"] = [at.attacked, at.natural]
        facts["turns to #°, and errs # under attack"] = [at.angle, at.attacked]
        facts["costs next to no accuracy"] = bool(at.natural - bayes.natural < 0.01)
        facts["by the radius #"] = [theory.matching_radius(chosen.w, mu, sigma, eps, study.norm)]
        for index, feature in enumerate(["x₁", "x₂"]):
            facts[f"gives {feature} no weight"] = bool(abs(at.w[index]) < 1e-6)
            facts[f"wipe out {feature}'s mean of #"] = bool(abs(mu[index]) <= eps) and [mu[index]]
    if daat:
        shrunk = int((study.radii < eps * (1 - 1e-6)).sum())
        facts["shrinks # of the # balls"] = [shrunk, len(study.radii)]
        facts["shrinks none of the # balls"] = shrunk == 0 and [len(study.radii)]
        facts["shrinks none of the balls"] = shrunk == 0 and bool(abs(daat.natural - at.natural) < 1e-4)
        facts["natural error goes from # to #"] = [at.natural, daat.natural]
        facts["under attack from # to #"] = [at.attacked, daat.attacked]
        facts["One fixed radius of #"] = [theory.matching_radius(daat.w, mu, sigma, eps, study.norm)]
        facts["does the same"] = study.matching_radius is not None
    return facts


def test_the_groups_and_their_sentences_agree_with_the_library():
    random, explorers = np.random.default_rng(0), [dt.widgets.TheoremExplorer(preset="groups", daat=True)]
    for scene in range(16):
        state = dict(
            zip(("alike", "rho", "radius", "eps"), random.uniform(0.01, [1, 1, 0.4, 0.44]).round(2), strict=True)
        )
        state |= {"daat": scene % 2 == 0, "norm": "linf" if scene % 3 == 0 else "l2"}
        explorers.append(dt.widgets.TheoremExplorer(preset="groups", **state))
    body = """return given.map((state) => {
        const found = groupStudy(state, ends, noise);
        return { ...found, text: sentence(found, state) };
    })"""
    for explorer, found in zip(explorers, run_script(body, [each.state for each in explorers]), strict=True):
        state, groups, study = explorer.state, explorer._backend.groups(), explorer._backend.group_study()
        (far, near), attack = study.groups, (state["eps"], state["norm"])
        expected = theory.group_errors([far.w, near.w], groups, *attack)
        assert errors([found["result"]]) == close([expected[:2]], rel=1e-4), state
        assert found["lead"] == pytest.approx(expected.lead, abs=1e-4), state
        assert errors(found["curve"]) == close(np.column_stack(study.frontier[1:])), state
        natural = [theory.linear_error(near.w, *groups[1]), theory.bayes_error(*groups[1])]
        robust = theory.robust_direction(*groups[0], *attack)
        attacked = [theory.linear_error(w, *groups[0], *attack) for w in (far.w, robust)]
        facts = {
            "One radius of #": [state["radius"]],
            "near group: its natural error is #, where #": natural,
            "far group: its error under attack is #, where #": attacked,
            "each within 2 points": bool(max(np.ptp(natural), np.ptp(attacked)) < 0.02),
            "average # in the far group and # in": [far.radii.mean(), near.radii.mean()],
            "no lead here: one radius of #": expected.lead < 0.0005 and [expected.radius],
            "Under attack it errs #": expected.lead > 0 and [expected.attacked],
            "natural error errs #": [expected.attacked + expected.lead],
        }
        check_sentence(found["text"], facts)
        assert len(found["text"]) <= 230


def test_the_script_and_its_sentences_agree_with_the_library_on_300_scenes():
    body = """return given.map((state) => {
        const found = study(state, noise), widest = Math.max(state.eps, 1);
        const byRadius = fitKinds(found).map((kind) => [kind, errorsByRadius(found, kind, widest)]);
        const match = found.boundaries.daat && fixedMatch(found, found.boundaries.daat);
        const text = sentence(found, state), byAngle = errorsByAngle(found, [-180, 33]);
        return { ...found, text, match, byRadius: Object.fromEntries(byRadius), byAngle };
    })"""
    with_daat = 0
    for state, found in zip(STATES, run_script(body, STATES), strict=True):
        options = {"eps": state["eps"], "norm": state["norm"], "rho": state["rho"] if state["daat"] else None}
        study = theory.study(*classes(state), direction(state["angle"]), **options)
        check_sentence(found["text"], plain_facts(study))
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
    return run_script(
        "const of = (state) => state.groups ? groupStudy(state, ends, noise) : study(state, noise);"
        "return given.map((state) => sentence(of(state), state))",
        states,
    )


def test_every_sentence_has_its_numbers_and_fits_on_two_lines():
    assert [text for text in sentences(STATES) if "NaN" in text or "undefined" in text or len(text) > 230] == []


def test_each_scene_makes_its_point_and_extremes_are_explained():
    points = [
        ({"preset": "round", "angle": 45}, "gets 7.86% of them wrong. No line does noticeably better. Round clouds"),
        ({"preset": "correlated"}, "The best line gets 13.2% wrong"),
        ({"angle": -27}, "it turns 53° away, to avoid the clouds' long, noisy axis"),
        ({"preset": "proof"}, "√(μᵀΣ⁻¹μ) = 1.12"),
        ({"preset": "fragile"}, "from 0.712% to 20.2%"),
        ({"preset": "linf"}, "gives x₂ no weight at all"),
        ({"preset": "daat"}, "One fixed radius of 0.27 does the same"),
        ({"preset": "limit", "angle": 0}, "beaten by the radius 0.40"),
        ({"mu1": 0, "mu2": 0}, "the two classes are the same"),
        ({"mu1": 0.3, "mu2": 0.4, "eps": 0.6, "daat": True}, "the origin, which is 0.50 away"),
        ({"preset": "fragile", "eps": 0.7}, "the attack takes 0.70 from a mean of 0.61"),
        ({"angle": -150}, "swaps the classes"),
        ({"preset": "round", "eps": 0.3}, "robustness costs next to no accuracy"),
        ({"daat": True}, "nothing to trade"),
        ({"preset": "daat", "rho": 1}, "shrinks none of the balls"),
        ({"preset": "groups", "daat": True, "alike": 1}, "no lead"),
        ({"preset": "groups", "eps": 0.5}, "no line of the near group beats a coin"),
        ({"preset": "groups", "eps": 0}, "With no attack"),
    ]
    texts = sentences([dt.widgets.TheoremExplorer(**options).state for options, _ in points])
    assert [(point, text) for (_, point), text in zip(points, texts, strict=True) if point not in text] == []


def test_dragging_the_end_of_an_axis_turns_and_stretches_the_ellipse():
    # Variances of 1 and ¼ along the axes become 2 and ¼ along the diagonals.
    found = run_script("return reshaped(given, [2, 0], [2, 2])", [[1, 0], [0, 0.25]])
    assert covariance(**found) == pytest.approx(np.array([[1.125, 0.875], [0.875, 1.125]]))
