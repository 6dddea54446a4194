"""What a Colab kernel does to widgets, for a kernel that is not Colab's.

From googlecolab/colabtools, google/colab/output/_widgets.py: switching on the custom widget manager registers a hook
with the display publisher, which names the manager in a widget's metadata. A cell's last line does not pass that hook.
From the trackers of Colab and anywidget: an output without that metadata stays blank, and what a background thread
sends to a widget never shows.
"""

import sys
import threading
from types import ModuleType, SimpleNamespace

VIEW = "application/vnd.jupyter.widget-view+json"
MANAGER = "https://colab.invalid/manager.min.js"


def output_module(publisher):
    """`google.colab.output`, as far as widgets go."""
    module = ModuleType("google.colab.output")
    module._widgets = SimpleNamespace(_installed_url=None)

    def name_the_manager(message):
        if VIEW in (content := message["content"]).get("data", {}):
            about = content.setdefault("metadata", {}).setdefault(VIEW, {})
            about["colab"] = {"custom_widget_manager": {"url": MANAGER}}
        return message

    def enable_custom_widget_manager():
        if not module._widgets._installed_url:
            publisher.register_hook(name_the_manager)
        module._widgets._installed_url = MANAGER

    module.enable_custom_widget_manager = enable_custom_widget_manager
    return module


def load_ipython_extension(shell):
    """Make this kernel behave so."""
    sys.modules["google.colab.output"] = output_module(shell.display_pub)
    session = shell.kernel.session
    really_send = session.send

    def send(stream, message, content=None, *others, **options):
        kind, body = (message, content) if isinstance(message, str) else (message["msg_type"], message["content"])
        if kind in ("comm_msg", "update_display_data") and threading.current_thread() is not threading.main_thread():
            return None
        if kind in ("display_data", "execute_result") and "colab" not in body["metadata"].get(VIEW, {}):
            body["data"].pop(VIEW, None)
        return really_send(stream, message, content, *others, **options)

    session.send = send
