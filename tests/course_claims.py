"""What each lesson's text says about its results, as code to run after the lesson at full size."""

CLAIMS = {
    "index": """
shown = dt.course.show_attack(ordinary.model, data, eps=0.05).data
assert "clearest case" in shown
last = example.history.iloc[-1]
assert last["robust_share"] > 0.5 and 0 < last["attackable_share"] < 0.1
""",
    "01_adversarial_examples": """
assert accuracy(noisy) > accuracy(x) - 0.05 and accuracy(attacked) < accuracy(x) / 2
assert accuracy(many_steps) <= accuracy(one_step)
""",
    "02_theorem_1": """
assert max(misses) < 0.02
assert 0.1 < lead < dt.theory.group_errors(best, groups, 0.4).lead
""",
    "03_adversarial_training": """
natural, mild, harsh = (list(row.values()) for row in scores.values())
assert natural[0] > mild[0] > harsh[0] and natural[1] > mild[1] > harsh[1]
assert min(mild[2], harsh[2]) > natural[2] + 0.5 and abs(mild[2] - harsh[2]) < 0.08
assert in_conflict(images.flatten(1), labels, 0.1).float().mean() < 0.01
before, after = accuracies(hasty), accuracies(cured)
assert before["FGSM"] > 0.5 and before["PGD-20"] < 0.1 and after["PGD-20"] > 0.3
rugged, flat = surfaces
assert rugged[0, 1] > rugged[0, 0] > 2 * rugged[0, -1] and rugged[-1, 0] > 3 and flat.max() < 2 * flat.min()
""",
    "04_daat": """
f = dt.evaluate(example.model, example.data.test, 0.1)
assert 0 < report.clean - f.clean < 0.03 and report.robust < f.robust
assert lenient.radii[-1].mean() > strict.radii[-1].mean()
at_eps = [(strict.radii[-1][strict.labels == label] == 0.1).float().mean() for label in range(10)]
assert data.classes[at_eps.index(min(at_eps))] == "Shirt"
assert comparison.lead("daat") > 0.1
assert 0.35 < radii[dim].mean() / radii[~dim].mean() < 0.7 and (radii[~dim] == 0.1).float().mean() > 0.5
""",
    "05_attackable_samples": """
assert planted.sum() == k and torch.equal(planted, labels != true_labels)
pairs = {frozenset(data.classes[label] for label in pair) for pair in zip(labels[mixed_up], true_labels[mixed_up])}
assert pairs == set(map(frozenset, [("T-shirt/top", "Shirt"), ("Pullover", "Coat"), ("Sneaker", "Ankle boot")]))
radius, daat_loss, natural_loss, left_out = (found["random flips"] + found["mix-ups"]) / k
assert left_out > max(radius, daat_loss) and min(radius, daat_loss) > natural_loss > 0.1
assert (found["mix-ups"] < found["random flips"]).drop("high loss, natural network").all()
assert repaired > spoiled >= 24
table = gallery.to_frame()
share = (table["kind"] == "attackable").groupby(table["class"]).mean()
assert share[["Shirt", "Pullover", "Coat"]].min() > 1.5 * share[["Trouser", "Bag"]].max()
assert table.query("kind == 'attackable'")["distance"].min() < 2 / 255
assert (table.nsmallest(10, "radius")["kind"] == "misclassified").mean() > 0.8
last = dt.example_run("cifar10").history.iloc[-1]
assert abs(last["robust_share"] - 1 / 3) < 0.05 and round(last["attackable_share"], 2) == 0.12
""",
    "06_not_fooling_yourself": """
left = report.accuracy
assert left["pgd-3@eps/10"] > left["fgsm"] > left["pgd-20"] > left["strong"]
plain, yours, strong = (results[name] for name in ("plain PGD", "your attack", "dt.evaluate"))
assert min(plain["rounding"], plain["softmax"]) > plain["none"] + 0.05 and strong.max() <= strong["none"] + 0.01
assert (strong - yours).max() <= 0.01 and yours.max() <= plain["none"] + 0.01
gap = bounds["attacked"] - bounds["proven by CROWN"]
assert 0 <= gap[0.02] <= 0.08 and gap[0.1] > 0.2 and bounds["proven by intervals"][0.02] <= 0.15
means = comparison.results.groupby("method")[["clean", "strong"]].mean()
gain = means.loc["daat"] - means.loc["at 0.07"]
assert abs(gain["clean"]) < 0.01 and 0.01 < gain["strong"] < 0.06
assert means.loc["at 0.04", "clean"] - means.loc["at 0.07", "clean"] < 0.01
""",
}
