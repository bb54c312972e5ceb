from importlib.metadata import version as installed_version

project = "jaxcrimes"
release = installed_version("jaxcrimes")
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_click",
    "sphinx_copybutton",
    "sphinx_design",
    "jaxcrimes.site.extension",
]
default_role = "code"
smartquotes = False
myst_heading_anchors = 3
# A pack's lesson is Markdown, but angle brackets in it stay text.
myst_disable_syntax = ["html_block", "html_inline"]
autodoc_member_order = "bysource"
copybutton_selector = "div:not(.output) > div.highlight pre"

html_theme = "furo"
html_title = "jaxcrimes"
html_static_path = ["_static"]
html_css_files = ["jaxcrimes.css"]
html_show_copyright = False
html_copy_source = False
