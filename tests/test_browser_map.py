"""SampleMap as an exported page, which must list what Python lists."""

import pytest
from playwright.sync_api import expect
from screen import Screen, new_page

import daat_toolkit as dt

pytestmark = pytest.mark.browser


def listed(screen):
    screen.settle()
    return screen.chart("list").locator("[data-sample]").evaluate_all("all => all.map(one => +one.dataset.sample)")


def first_page(samples):
    return samples.to_frame()["index"][:20].tolist()


def test_the_page_follows_the_pointer_and_lists_what_python_lists(exported, tiny):
    run = dt.train(tiny, "daat", model="mlp", epochs=3, steps=1, progress=False)
    samples = dt.widgets.SampleMap(run, edits=False, sort="radius", color="radius", full=True)
    samples.tag([4, 90], "Odd")
    screen = exported(samples)
    assert listed(screen) == first_page(samples)

    points = samples.figure().data[0]
    lowest = points.y.argmin()
    row, spot = int(points.customdata[lowest]), screen.pixel(float(points.x[lowest]), float(points.y[lowest]), "map")
    screen.page.mouse.move(*spot)
    expect(screen.widget.locator(f'.daat-map-tip[data-sample="{row}"] img')).to_be_visible()
    screen.page.mouse.click(*spot)
    expect(screen.widget.locator(".daat-map-open")).to_contain_text(f"Sample {row}:")

    screen.lasso(screen.chart("map"), [(0.2, 0.3), (0.99, 0.3), (0.99, 0.7), (0.6, 0.5), (0.2, 0.7)])
    expect(screen.widget.locator(".daat-map-total")).not_to_have_text("192 listed")
    screen.control("sort").locator("select").select_option("smallest margin")
    copied = eval(screen.copy_code(), {"dt": dt, "run": run})
    assert listed(screen) == first_page(copied) != []

    screen.press("Clear lasso")
    for text in ("odd", "12", "#7"):
        screen.widget.get_by_label("Search").fill(text)
        samples.update(sort="margin", search=text)
        expect(screen.chart("list").locator("[data-sample]").first).to_have_attribute(
            "data-sample", str(first_page(samples)[0])
        )
        assert listed(screen) == first_page(samples)
    screen.press("Suspicion")
    expect(screen.error).to_contain_text("not worked out")


@pytest.mark.full
@pytest.mark.parametrize(("webgl", "kind", "drawn"), [(True, "scattergl", 8000), (False, "scatter", 2000)])
def test_a_large_map_with_and_without_webgl(chromium, tmp_path, webgl, kind, drawn):
    screen = Screen(new_page(chromium))
    if not webgl:
        screen.page.add_init_script(
            """const real = HTMLCanvasElement.prototype.getContext;
            HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
                return kind.includes("webgl") ? null : real.call(this, kind, ...rest);
            };"""
        )
    screen.page.goto(dt.widgets.SampleMap(dt.example_run(), edits=False).to_html(tmp_path / "map.html").as_uri())
    points = screen.traces("map")[0]
    assert (points["type"], len(points["x"])) == (kind, drawn)
    expect(screen.widget.get_by_text("no WebGL")).to_have_count(0 if webgl else 1)
    assert screen.save("map", "PNG").startswith(b"\x89PNG")
    assert screen.faults == []
    screen.page.close()
