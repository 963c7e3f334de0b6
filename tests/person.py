"""A user who answers a run's questions from a script, and remembers what was asked."""

import kgflow


class Person(kgflow.Dialogue):
    """`answers` are typed in turn, and `picks` are words of the options to choose."""

    def __init__(
        self, *answers, picks=(), consents=True, confirms=False, happened=None, tries_another=False
    ):
        self.confirms, self.doubted = confirms, []
        self.answers, self.picks = list(answers), list(picks)
        self.consents, self.happened, self.tries_another = consents, happened, tries_another
        self.questions, self.options, self.previews, self.offers = [], [], [], []

    def ask(self, question):
        self.questions.append(question)
        return self.answers.pop(0) if self.answers else None

    def choose(self, question, options):
        self.options.append([each.label for each in options])
        words = self.picks.pop(0) if self.picks else None
        return [place for place, each in enumerate(options) if words and words in each.label]

    def confirm(self, flow):
        self.doubted.append(flow)
        return self.confirms

    def consent(self, call):
        self.previews.append(call)
        return self.consents

    def took_effect(self, call):
        return self.happened

    def accept(self, flow, reason):
        self.offers.append(flow)
        return self.tries_another
