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
# A default such as a class has a repr that is not Python, which leaves the signature as raw markup.
autodoc_preserve_defaults = True
maximum_signature_line_length = 88
python_use_unqualified_type_names = True
copybutton_selector = "div:not(.output) > div.highlight pre"
# Prompts and output stay behind, so that a pasted command runs.
copybutton_exclude = ".linenos, .gp, .go"
# What readers search for, where the page says it in other words.
jaxcrimes_search_words = {"authors": "private, secret, custom, exercise"}

html_theme = "furo"
html_title = "jaxcrimes"
html_static_path = ["_static"]
html_css_files = ["jaxcrimes.css"]
html_js_files = ["search-highlight.js", "drills.js", "long-search.js"]
html_show_copyright = False
html_copy_source = False
