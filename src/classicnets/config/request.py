"""One call of a command or of its Python function: the settings, and the objects beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classicnets.config.compose import compose
from classicnets.config.experiments import with_experiment
from classicnets.config.keys import check_keys
from classicnets.config.overrides import to_overrides, with_implied
from classicnets.config.runs_data import runs_data
from classicnets.errors import require
from classicnets.outputs import Kind, checked_output
from classicnets.settings import Settings, Source

if TYPE_CHECKING:
    from classicnets.data.sources.listing import Listing

Choices = Settings | Mapping[str, object] | None
Arrays = Mapping[str, Any] | None
Modules = Mapping[str, Any] | None


@dataclass(frozen=True)
class Request:
    settings: Settings
    arrays: Arrays
    modules: Modules

    @classmethod
    def of(
        cls,
        command: str,
        settings: Choices,
        arrays: Arrays = None,
        modules: Modules = None,
        named: Mapping[str, object] | None = None,
        has_images: bool = False,
    ) -> Request:
        require(
            arrays is None or isinstance(arrays, Mapping),
            'Give arrays by name, as in {"x_train": images, "y_train": labels}.',
        )
        if isinstance(settings, Settings):
            require(not named, "A Settings object is complete; it takes no further settings.")
        else:
            require(
                settings is None or isinstance(settings, Mapping),
                f'Give settings by name, as in model="lenet", and not as {settings!r}.',
            )
            values: dict[str, Any] = {**(settings or {}), **(named or {})}
            if not isinstance(model := values.get("model", ""), str | Mapping):
                own = model.layers if type(model).__name__ == "Network" else {"network": model}
                values["model"], modules = "custom", {**own, **(modules or {})}
            first = [] if arrays is None else ["data=npz", "data.name=arrays"]
            settings = compose(with_implied(with_experiment([*first, *to_overrides(values)])))
        require(
            arrays is None or (settings.data.source is Source.npz and not settings.data.path),
            "Give either arrays or data, not both.",
        )
        check_keys(command, settings, has_images)
        request = cls(settings, arrays, modules)
        return request.with_runs_data() if command == "evaluate" else request

    def with_runs_data(self) -> Request:
        """The same, with the data of the weights' own run in place of `data=run`."""
        if self.settings.data.source is not Source.run:
            return self
        return replace(self, settings=replace(self.settings, data=runs_data(self.settings)))

    def output(self, kind: Kind) -> Path | None:
        return checked_output(self.settings.output, kind) if self.settings.output else None

    def given_listing(self) -> Listing | None:
        from classicnets.data.sources.arrays import from_arrays

        return (
            None if self.arrays is None else from_arrays(self.arrays, self.settings.data, "arrays")
        )

    def listing(self) -> Listing:
        from classicnets.data.sources import list_source

        return self.given_listing() or list_source(self.settings.data)
