"""The pages and who may see them, over plain HTTP."""

import csv
import html
import io
import re
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest

from support.processes import wait_until
from support.site import ODD

pytestmark = pytest.mark.lowest


def crawl(site, token):
    """Every page and download that links lead to, without the many orders of a table, and with one format of a plot."""
    found, waiting = {}, ["/"]
    for path in waiting:  # it grows
        answer = found[path] = site.fetch(path, token=token)
        assert answer.status == 200, (path, answer.text)
        if answer.headers.get_content_type() == "text/html":
            links = {html.unescape(link) for link in re.findall(r'(?:href|src)="([^"#]+)', answer.text)}
            assert all(link.startswith("/") and not link.startswith("//") for link in links)
            skipped = r"sort=|^/plot.*(format=|step=[01]\b.*codes|codes.*step=[01]\b)"
            waiting += [link for link in sorted(links) if link not in waiting and not re.search(skipped, link)]
    return found


@pytest.fixture(scope="module")
def as_member(site):
    return crawl(site, site.member)


def runs_on(page):
    return re.findall(r'<td class="\s*name"><a href="[^"]*">([^<]*)<', page.text)


def test_names_stay_text_everywhere(as_member):
    kinds = {answer.headers.get_content_type() for answer in as_member.values()}
    assert kinds == {"text/html", "text/css", "text/csv", "text/markdown", "text/plain", "image/svg+xml"}
    shown = set()
    for answer in as_member.values():
        kind = answer.headers.get_content_type()
        assert "alert" not in str(answer.headers) and answer.headers["X-Content-Type-Options"] == "nosniff"
        if kind == "image/svg+xml":
            drawn = ElementTree.fromstring(answer.body)
            assert not [each for each in drawn.iter() if each.tag.endswith(("img", "script"))]
            shown |= {kind} if "onerror" in "".join(drawn.itertext()) else set()
        elif kind == "text/html":
            assert "<img src=x" not in answer.text
            shown |= {kind} if ODD in html.unescape(answer.text) else set()
    assert shown == {"text/html", "image/svg+xml"}


def test_sealed_figures_stay_rounded_on_every_page(site, as_member):
    exact = site.connect().runs.get("member/second try").step.score
    sealed = {path: answer.text for path, answer in as_member.items() if "sealed" in path or path.startswith("/runs")}
    assert f"{exact:.4f}" != f"{exact:.3f}0" and f">{exact:.3f}<" in sealed["/leaderboard?dataset=sealed"]
    assert not [path for path, text in sealed.items() if f"{exact:.4f}" in text or str(exact)[:7] in text]
    assert not [path for path in sealed if path.startswith("/plot")]
    plot = "/plot?run=member/second+try&kind=success"
    assert (site.fetch(plot, token=site.member).status, site.fetch(plot).status) == (400, 200)
    assert f"{exact:.4f}" in site.fetch("/leaderboard?dataset=sealed").text


def test_a_leaderboard_sorts_and_shows_who_improves(site):
    board = "/leaderboard?dataset=codes"
    page = site.fetch(board)
    assert runs_on(page) == ["rising", "falling"] and re.findall(r'class="trend (\w+)', page.text) == ["up", "down"]
    assert runs_on(site.fetch(board + "&by=best")) == runs_on(site.fetch(board + "&sort=run")) == ["falling", "rising"]
    assert runs_on(site.fetch(board + "&find=FALL")) == ["falling"]
    header, leader, _ = csv.reader(io.StringIO(site.fetch(board + "&table=ranking-1&format=csv").text))
    assert float(leader[header.index("step") + 1]) == site.connect().runs.get("rising").step.score


def test_runs_side_by_side(site):
    def compared(*picks):
        return site.fetch("/compare?" + urlencode({"pick": picks}, doseq=True))

    client = site.connect()
    (pair,) = client.compare([client.runs.get("rising"), client.runs.get("falling")]).differences
    page = compared("2\tcodes\tadmin/rising", "2\tcodes\tadmin/falling").text
    assert f"{pair.difference:.4f}" in page and f"{pair.p_value:.4f}" in page
    plot = html.unescape(re.search(r'<img src="([^"]*pr_by_rank[^"]*)', page)[1])
    assert [site.fetch(f"{plot}&format={each}").body[:4] for each in ("png", "pdf")] == [b"\x89PNG", b"%PDF"]
    assert "cannot be compared" in compared("2\tcodes\tadmin/rising", f"0\t{ODD}\tadmin/{ODD}").text
    assert "tick at least two" in compared("2\tcodes\tadmin/rising").text


def test_an_empty_page_says_what_to_do(site, open_site):
    assert "--record RUN" in site.fetch("/leaderboard?dataset=unused").text
    page = open_site.fetch("/")
    assert page.status == 200 and "--data-dir" in page.text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/leaderboard?dataset=none", 404),
        ("/leaderboard?dataset=codes&page=-1", 400),
        ("/leaderboard?dataset=codes&table=x&format=csv", 400),
        ("/run?run=rising&step=99999999999", 400),
        ("/run?run=%ff%00", 404),
        ("/compare?pick=a&pick=b", 400),
        ("/plot?run=rising&kind=nothing", 400),
        ("/plot?run=rising&kind=steps&number=5", 404),
        ("/../scorewire.sqlite", 404),
    ],
)
def test_a_wrong_link_gets_a_page_that_says_so(site, path, status):
    answer = site.fetch(path)
    assert (answer.status, "Back to the data sets" in answer.text) == (status, True)


def test_signing_in_and_out(site):
    client = site.connect()
    token = client.tokens.add("visitor")

    def sign_in(token, following="/runs"):
        return site.fetch("/sign-in", urlencode({"token": token, "next": following}).encode(), token=None)

    for path in ("/", "/runs", "/leaderboard?dataset=codes", "/plot?run=rising&kind=steps", f"/?token={token}"):
        answer = site.fetch(path, token=None)
        assert (
            answer.status == 401
            and 'type="password"' in answer.text
            and "admin" not in answer.text.replace("administrator", "")
        )
    assert sign_in("wrong").status == 401
    elsewhere = ("//example.org", "/\\example.org", "https://example.org", "/\r\nX: 1")
    assert {sign_in(token, each).headers["Location"] for each in elsewhere} == {"/"}
    first, second = (sign_in(f" {token} ") for _ in range(2))
    attributes = first.headers["Set-Cookie"]
    assert first.headers["Location"] == "/runs" and "HttpOnly" in attributes and "SameSite=Lax" in attributes
    cookies = [answer.headers["Set-Cookie"].partition(";")[0] for answer in (first, second)]

    def statuses():
        return [site.fetch("/runs", token=None, Cookie=cookie).status for cookie in cookies]

    assert token not in attributes and statuses() == [200, 200]
    assert site.call("StoreService/ListRuns", {}, token=None, Cookie=cookies[0]).status == 401
    site.fetch("/sign-out", b"", token=None, Cookie=cookies[0])
    assert statuses() == [401, 200]
    client.tokens.revoke("visitor")
    assert statuses() == [401, 401]
    site.fetch("/", token=None, Authorization=f"Bearer {token}\x01")
    wait_until(
        lambda: any(each.get("caller") == "visitor" and each["method"] == "page /runs" for each in site.events())
    )
    assert token not in site.log()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example.org"},
        {"Host": "localhost.example.org:80"},
        {"Host": "127.0.0.1.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "image"},
    ],
)
def test_another_site_gets_nothing(site, open_site, headers):
    for each in (site, open_site):
        assert each.fetch("/", **headers).status == each.call("EvaluationService/GetInfo", {}, **headers).status == 403
        assert each.call("EvaluationService/GetInfo", {}, Origin=each.url).status == 200
