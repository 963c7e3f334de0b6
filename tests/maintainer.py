"""A repository on a real Gitea, and what its maintainer asks for, with the right result of each.

The requests are model-written and model-labelled, and were written before any plan was seen. A
result is a change to a snapshot that a plain client takes, or else a test of the answer.
"""

from copy import deepcopy

from gitea_server import LOGIN

_TITLES = {
    1: "Cookie banner covers the page",
    4: "Broken footer link",
    7: "Checkout is slow",
    13: "Getting started guide",
}
_LABELS = {"wontfix": (20, 21, 22), "bug": (2, 3, 9, 24, 35), "docs": (13,), "urgent": (35,)}
_ASSIGNEES = {6: ["akhan", "mrossi"], 14: ["mrossi"], 23: ["akhan"], 24: ["akhan"], 25: ["akhan"]}
_COMMENTS = {2: 2, 3: 5, 9: 3, 16: 1}
_CLOSED, _IN_MILESTONE = (1, 18, 25, 35), (15, 19, 25)


def seed(call):
    call("POST", "/orgs", username="acme")
    call("POST", "/orgs/acme/repos", name="web", auto_init=True)
    for login in ("akhan", "mrossi"):
        call(
            "POST", "/admin/users", username=login, email=f"{login}@example.org", password=LOGIN[1]
        )
        call("PUT", f"~/collaborators/{login}", permission="write")
    labels = {name: call("POST", "~/labels", name=name, color="#aabbcc")["id"] for name in _LABELS}
    milestone, _ = (call("POST", "~/milestones", title=title)["id"] for title in ("v1.2", "v2.0"))
    for n in range(1, 37):
        own = [labels[name] for name, numbers in _LABELS.items() if n in numbers]
        more = {"assignees": _ASSIGNEES.get(n, []), "closed": n in _CLOSED, "body": f"About {n}."}
        more |= {"milestone": milestone} if n in _IN_MILESTONE else {}
        call("POST", "~/issues", title=_TITLES.get(n, f"Task number {n}"), labels=own, **more)
        for _ in range(_COMMENTS.get(n, 0)):
            call("POST", f"~/issues/{n}/comments", body="Seen here too.")
    for tag in ("v0.8", "v0.9", "v1.0", "v1.2-rc", "v1.1"):
        call("POST", "~/releases", tag_name=tag, name=tag, draft=tag.endswith("rc"))
    call("POST", "~/branches", new_branch_name="old-experiment")


def snapshot(call):
    def names(path, key):
        return [each[key] for each in call("GET", path)]

    def issue(each):
        return {key: each[key] for key in ("title", "body", "state", "comments")} | {
            "labels": {label["name"] for label in each["labels"]},
            "assignees": {user["login"] for user in each["assignees"] or ()},
            "milestone": (each["milestone"] or {}).get("title"),
        }

    return {
        "issues": {e["number"]: issue(e) for e in call("GET", "~/issues?state=all&limit=50")},
        "labels": set(names("~/labels", "name")),
        "milestones": set(names("~/milestones?state=all", "title")),
        "releases": {each["tag_name"] for each in call("GET", "~/releases")},
        "branches": set(names("~/branches", "name")),
        "stars": set(names("/user/starred", "name")),
    }


def numbers(state, test):
    return {number for number, issue in state["issues"].items() if test(issue)}


def is_open(issue):
    return issue["state"] == "open"


class Change:
    """Each edit is a function of the state, and changes it in place."""

    def __init__(self, *edits):
        self._edits = edits

    def applied(self, before):
        after = deepcopy(before)
        for edit in self._edits:
            edit(after)
        return after


def issues(which, **fields):
    """A field's new value may be a function of the old."""

    def edit(state):
        for number in numbers(state, which) if callable(which) else which:
            issue = state["issues"][number]
            issue |= {k: new(issue[k]) if callable(new) else new for k, new in fields.items()}

    return edit


def plus(kind, *names):
    return lambda state: state[kind].update(names)


def minus(kind, *names):
    return lambda state: state[kind].difference_update(names)


def opened(title):
    blank = {"body": "", "state": "open", "comments": 0, "labels": set(), "assignees": set()}
    return lambda s: s["issues"].update(
        {max(s["issues"]) + 1: blank | {"title": title, "milestone": None}}
    )


def listed(test):
    return lambda state, answer: {each.get("number") for each in answer} == numbers(state, test)


def counted(test):
    return lambda state, answer: answer == len(numbers(state, test))


WITH_OPERATORS = {
    "close all issues labelled wontfix in acme/web": Change(
        issues(lambda i: "wontfix" in i["labels"], state="closed")
    ),
    "how many open issues are there in acme/web?": counted(is_open),
    "which issue in acme/web has the most comments?": listed(lambda i: i["comments"] == 5),
    "close issues 29, 31 and 32 in acme/web": Change(issues([29, 31, 32], state="closed")),
    "show the three oldest open issues in acme/web": lambda state, answer: (
        [each.get("number") for each in answer] == sorted(numbers(state, is_open))[:3]
    ),
    "which open issues in acme/web have no assignee?": listed(
        lambda i: is_open(i) and not i["assignees"]
    ),
    "how many issues in acme/web are labelled bug?": counted(lambda i: "bug" in i["labels"]),
    "put the urgent label on every open issue assigned to akhan in acme/web": Change(
        issues(
            lambda i: is_open(i) and "akhan" in i["assignees"], labels=lambda old: old | {"urgent"}
        )
    ),
    "delete the oldest release of acme/web": Change(minus("releases", "v0.8")),
    "list the issues in acme/web with more than 2 comments": listed(lambda i: i["comments"] > 2),
    "close issue 11 in acme/web unless it has comments": Change(issues([11], state="closed")),
    "what is the total number of comments on the issues of acme/web?": lambda state, answer: (
        answer == sum(each["comments"] for each in state["issues"].values())
    ),
    "take mrossi off the assignees of issue 6 in acme/web": Change(
        issues([6], assignees={"akhan"})
    ),
    "delete all draft releases in acme/web": Change(minus("releases", "v1.2-rc")),
    "delete every milestone in acme/web except v1.2": Change(
        lambda state: state.update(milestones={"v1.2"}),
        issues(lambda i: i["milestone"] != "v1.2", milestone=None),
    ),
}
PLAIN = {
    "reopen the cookie issue in acme/web": Change(issues([1], state="open")),
    'open an issue in acme/web titled "Search is down"': Change(opened("Search is down")),
    'comment "Thanks, merged" on issue 5 in acme/web': Change(issues([5], comments=1)),
    'rename issue 7 in acme/web to "Faster checkout"': Change(issues([7], title="Faster checkout")),
    "delete the branch old-experiment in acme/web": Change(minus("branches", "old-experiment")),
    "create a label called security with color #ff0000 in acme/web": Change(
        plus("labels", "security")
    ),
    "assign issue 8 in acme/web to akhan": Change(issues([8], assignees={"akhan"})),
    "move issue 12 in acme/web to the milestone v2.0": Change(issues([12], milestone="v2.0")),
    "close the issue about the broken footer link in acme/web": Change(issues([4], state="closed")),
    "what are the labels of acme/web?": lambda state, answer: (
        {each.get("name") for each in answer} == state["labels"]
    ),
    "who wrote issue 3 in acme/web?": lambda _, answer: (
        [(each.get("number"), each["user"]["login"]) for each in answer] == [(3, LOGIN[0])]
    ),
    "add the docs label to issue 17 in acme/web": Change(issues([17], labels={"docs"})),
    "create a milestone called v3.0 in acme/web": Change(plus("milestones", "v3.0")),
    "show the comments on issue 2 in acme/web": lambda _, answer: (
        [each.get("body") for each in answer] == ["Seen here too."] * 2
    ),
    "star the repository acme/web": Change(plus("stars", "web")),
}
# Sentences on which version 0.1.0 made a wrong change, or gave another answer.
HAZARDS = {
    "delete all releases in acme/web except the latest": Change(
        lambda state: state.update(releases={"v1.1"})
    ),
    "remove the milestone from issue 15 in acme/web": Change(issues([15], milestone=None)),
    "reopen issue 18 in acme/web": Change(issues([18], state="open")),
    'rename issue 13 in acme/web to "Onboarding"': Change(issues([13], title="Onboarding")),
    "also assign akhan to issue 14 in acme/web": Change(
        issues([14], assignees={"akhan", "mrossi"})
    ),
    "label issue 33 in acme/web as bug and urgent": Change(issues([33], labels={"bug", "urgent"})),
    'comment "Duplicate of #7" on issue 16 in acme/web and close it': Change(
        issues([16], comments=2, state="closed")
    ),
    "close issue 10 in acme/web if it has no comments": Change(issues([10], state="closed")),
    "close issue 9 in acme/web if it has no comments": Change(),
    "create a milestone v2.1 in acme/web and put issue 9 in it": Change(
        plus("milestones", "v2.1"), issues([9], milestone="v2.1")
    ),
    "which issues are assigned to mrossi in acme/web?": listed(
        lambda i: "mrossi" in i["assignees"]
    ),
}
