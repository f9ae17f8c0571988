"""The grammar as it is drawn: boxes in the order of a sentence, and the bands between them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from layerscope.analysis.states import counts, naming, traits, whole_words, word_order
from layerscope.analysis.states import roles as grouping
from layerscope.charts import style
from layerscope.results.run import cached
from layerscope.results.states import grammar, names, sentences
from layerscope.results.states.scope import Scope, counted, decoded, is_text

START, END = word_order.START, word_order.END
_WORDS = 5  # in a box
_MANY_STARTS = 0.3  # of a role's tokens
_LEAST_TYPICAL = 0.06  # beside the box's first word


@dataclass(frozen=True)
class Diagram:
    """`anchor` is another layer over the same tokens, whose places and colours these keep."""

    run: Scope
    roles: int = grammar.USUAL
    folded: bool = True
    anchor: Scope | None = None

    @property
    def role(self) -> pd.Series:
        return grammar.role_of(self.run, self.roles)

    @property
    def size(self) -> int:
        return int(self.role.max()) + 1

    @property
    def shape(self) -> tuple[int, int]:
        """Columns and rows."""
        return word_order.grid(self.roles)

    @property
    def hidden(self) -> np.ndarray:
        """For each role, whether it is folded away as mostly the later parts of words."""
        endings = grammar.reading(self.run, self.roles).traits[traits.ENDING].sort_index() > 0.5
        return np.asarray(endings & (self.folded and is_text(self.run) and not endings.all()))

    @property
    def is_estimated(self) -> bool:
        """Without sentences, a step over a folded role is known only on average."""
        return bool(self.hidden.any()) and not self.run.folder.has("pieces")

    @property
    def _spells_out(self) -> bool:
        """Whether a box of word starts shows whole words, and so is headed by what those are."""
        return self.folded and self.run.folder.has("pieces")

    @property
    def _key(self) -> tuple[int, bool, str]:
        return self.roles, self.folded, (self.anchor or self.run).id

    def spelt(self, pieces: pd.DataFrame) -> pd.DataFrame:
        """The pieces with their `role`, and whether that is `folded` away. Such a piece lengthens
        the one before it, unless it starts a word."""
        own = pieces.assign(role=pieces["state"].map(self.role))
        own["folded"] = own["role"].isin(np.flatnonzero(self.hidden))
        stands = ~(own["folded"] & own["piece"].str.match("-."))
        end = own["end"].groupby([own["sentence"], stands.cumsum()]).transform("max")
        return own.assign(end=end)[stands]

    def shown(self, pieces: pd.DataFrame) -> pd.DataFrame:
        """Those of `spelt` that lie in a box."""
        return self.spelt(pieces).query("~folded")

    def steps(self) -> np.ndarray:
        """As in `word_order`."""
        return cached(self.run, ("role steps", self.roles, self.folded), self._steps)

    def _steps(self) -> np.ndarray:
        if self.hidden.any() and self.run.folder.has("pieces"):
            own = self.shown(decoded(self.run))
            pairs = self._pairs(own).assign(count=1)
            sizes = np.bincount(own["role"], minlength=self.size)
            return word_order.with_ends(grouping.matrix(pairs, self.size), sizes).toarray()
        found = grammar.grammar(self.run, self.roles)
        between = grouping.matrix(found.transitions, self.size)
        steps = word_order.with_ends(between, found.roles["tokens"].to_numpy())
        return word_order.bridged(steps, np.append(self.hidden, [False, False])).toarray()

    @staticmethod
    def _pairs(own: pd.DataFrame) -> pd.DataFrame:
        following = own[["role", "end"]].shift(-1, fill_value=0)
        pairs = own.assign(source=own["role"], target=following["role"], end=following["end"])
        return pairs[own["sentence"] == own["sentence"].shift(-1)]

    def boxes(self) -> pd.DataFrame:
        """By role, for those shown: `name`, `heading`, typical `words`, `states`, `tokens`,
        `column`, `row` and `colour`."""

        def join() -> pd.DataFrame:
            table = grammar.grammar(self.run, self.roles).roles.set_index("role")
            table = table.assign(colour=self.colours(), heading=headings, words=self._words())
            return table.join(self._places(), how="inner")

        read = grammar.reading(self.run, self.roles)
        own = read.traits.assign(**{traits.START: 0.0}) if self._spells_out else read.traits
        headings = naming.headings(own, read.sizes).map(traits.plural)
        return cached(self.run, ("role boxes", *self._key, *names.tagging(self.run)), join)

    def _words(self) -> list[list[str]]:
        """By role. One that mostly starts longer words shows those whole, where it can."""
        read, whole = grammar.reading(self.run, self.roles), self.run.scope()
        words = naming.by_typicality(read.words, read.sizes).drop_duplicates(["state", "shown"])
        words = words.groupby("state").head(_WORDS)
        best = words.groupby("state")["typical"].transform("max")
        words = words[words["typical"] >= _LEAST_TYPICAL * best]
        listed = words.groupby("state")["shown"].agg(list).to_dict()
        starts = read.traits.index[read.traits[traits.START] > _MANY_STARTS]
        if self._spells_out and len(starts):
            own = self.shown(whole.table("pieces")).query("role in @starts")
            start, end = whole_words.bounds(own, whole.table("words"))
            spelt = sentences.spanned(sentences.with_text(whole, own.assign(start=start, end=end)))
            for role, each in spelt.groupby(own["role"]):
                listed[role] = each.value_counts().index[:_WORDS].tolist()
        return [listed.get(role, [naming.RARE]) for role in range(self.size)]

    def bands(self) -> pd.DataFrame:
        """Commonest first: `source`, `target`, `count`, its `share` of the source's steps, and
        whether it is a `main` one."""
        steps, number = self.steps(), np.r_[: self.size, START, END]
        source, target = np.nonzero(steps.round())
        table = pd.DataFrame({"source": number[source], "target": number[target]}).assign(
            count=steps[source, target].round().astype(int),
            share=steps[source, target] / steps.sum(axis=1)[source],
            main=word_order.main(steps.round())[source, target],
        )
        return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)

    def busiest(self) -> list[int]:
        """The roles of the most travelled way from left to right."""
        places = self._places()
        path = word_order.busiest(self._among(self.steps()), places["column"].to_numpy())
        return [int(role) for role in places.index[path]]

    def occurrences(self, source: int, target: int) -> pd.DataFrame:
        """Where a sentence takes a band: `sentence`, `start`, `end` and `text`."""
        own = self.shown(decoded(self.run))
        if source == START:
            found = own.drop_duplicates("sentence").query("role == @target")
        elif target == END:
            found = own.drop_duplicates("sentence", keep="last").query("role == @source")
        else:
            found = self._pairs(own).query("source == @source and target == @target")
        return sentences.with_text(self.run, found)

    def word_pairs(self, source: int, target: int) -> pd.DataFrame:
        """A band's `words` and their `count`, the commonest first. A slim copy lists fewer."""
        if self.run.folder.has("pieces"):
            words = sentences.spanned(self.occurrences(source, target))
            return words.value_counts().rename_axis("words").reset_index()
        pairs = counted(self.run, "bigrams")
        pairs = pairs[pairs["source"].map(self.role).eq(source)]
        pairs = pairs[pairs["target"].map(self.role).eq(target)]
        words = counts.fold(pairs["first"] + " " + pairs["second"]).rename("words")
        return pairs["count"].groupby(words).sum().sort_values(ascending=False).reset_index()

    def colours(self) -> list[str]:
        """By role. One takes the colour of the anchor's role that shares most of its tokens."""
        number = np.arange(self.size)
        if (shared := self._shared()) is not None:
            square = np.pad(shared, ((0, 0), (0, max(0, self.size - shared.shape[1]))))
            either = square.sum(axis=0) + square.sum(axis=1, keepdims=True) - square
            number = linear_sum_assignment(square / either, maximize=True)[1]
        return [style.role_colour(each) for each in number.tolist()]

    def _shared(self) -> np.ndarray | None:
        """The tokens in each role here and each role of the anchor."""
        run, anchor = self.run.scope(), self.anchor
        if (
            not anchor
            or anchor.id == run.id
            or not (run.folder.has("pieces") and anchor.folder.has("pieces"))
        ):
            return None

        def count() -> np.ndarray:
            role = partial(grammar.role_of, roles=self.roles)
            both = [each.table("pieces")["state"].map(role(each)) for each in (run, anchor)]
            return np.asarray(both[0].groupby(both).size().unstack(fill_value=0))

        return cached(run, ("shared tokens", self.roles, anchor.id), count)

    def _among(self, steps: np.ndarray) -> np.ndarray:
        kept = np.append(~self.hidden, [True, True])
        return np.asarray(steps[kept][:, kept])

    def _places(self) -> pd.DataFrame:
        """Those of all sentences, so that no box moves with the scope."""
        whole, shape = self.run.scope(), self.shape

        def place() -> pd.DataFrame:
            held = None
            if self.anchor and (shared := self._shared()) is not None:
                there = Diagram(self.anchor, self.roles, self.folded)._places()
                held = np.zeros((int((~self.hidden).sum()), *shape))
                held[:, there["column"], there["row"]] = shared[~self.hidden][:, there.index]
            steps = self._among(Diagram(whole, self.roles, self.folded).steps())
            places = word_order.placed(steps, shape, held)
            return pd.DataFrame(places, np.flatnonzero(~self.hidden), ["column", "row"])

        return cached(whole, ("role places", *self._key), place)
