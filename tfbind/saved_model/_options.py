"""The options of saving and loading."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind.train._options import is_elsewhere, refuse


class SaveOptions:
    """`extra_tags` go beside "serve". Without `experimental_custom_gradients`, asking for one raises."""

    def __init__(
        self,
        namespace_whitelist: Any = None,
        save_debug_info: bool = False,
        function_aliases: Any = None,
        experimental_debug_stripper: bool = False,
        experimental_io_device: str | None = None,
        experimental_variable_policy: Any = None,
        experimental_custom_gradients: bool = True,
        experimental_image_format: bool = False,
        experimental_skip_saver: bool = False,
        experimental_sharding_callback: Any = None,
        extra_tags: Sequence[str] | None = None,
    ) -> None:
        refuse(
            namespace_whitelist=namespace_whitelist is not None,
            save_debug_info=save_debug_info,
            function_aliases=function_aliases,
            experimental_debug_stripper=experimental_debug_stripper,
            experimental_io_device=is_elsewhere(experimental_io_device),
            experimental_variable_policy=experimental_variable_policy,
            experimental_image_format=experimental_image_format,
            experimental_skip_saver=experimental_skip_saver,
            experimental_sharding_callback=experimental_sharding_callback,
        )
        self.experimental_io_device = experimental_io_device
        self.experimental_custom_gradients = experimental_custom_gradients
        self.extra_tags = extra_tags


class LoadOptions:
    """Files are always read by this process, and in full."""

    def __init__(
        self,
        allow_partial_checkpoint: bool = False,
        experimental_io_device: str | None = None,
        experimental_skip_checkpoint: bool = False,
        experimental_variable_policy: Any = None,
        experimental_load_function_aliases: bool = False,
    ) -> None:
        refuse(
            allow_partial_checkpoint=allow_partial_checkpoint,
            experimental_io_device=is_elsewhere(experimental_io_device),
            experimental_skip_checkpoint=experimental_skip_checkpoint,
            experimental_variable_policy=experimental_variable_policy,
            experimental_load_function_aliases=experimental_load_function_aliases,
        )
        self.experimental_io_device = experimental_io_device
