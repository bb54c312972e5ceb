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
add_module_names = False
autodoc_member_order = "bysource"
# A default such as a class has a repr that is not Python, which leaves the signature as raw markup.
autodoc_preserve_defaults = True
autodoc_type_aliases = {"ArrayLike": "ArrayLike", "jax.typing.ArrayLike": "ArrayLike"}
maximum_signature_line_length = 88
python_use_unqualified_type_names = True
# Only what a reader would type: not output, a diff, or a command's synopsis.
copybutton_selector = ", ".join(
    f".highlight-{language} pre" for language in ("python", "console", "sh", "toml")
)
# Prompts and output stay behind, so that a pasted command runs.
copybutton_exclude = ".linenos, .gp, .go"
# What readers search for, where the page says it in other words.
jaxcrimes_search_words = {"authors": "private, secret, custom, exercise"}

html_theme = "furo"
html_title = "jaxcrimes"
html_theme_options = {
    "light_css_variables": {"color-buggy-line": "#ffeeec", "color-fixed-line": "#dcfbe3"},
    "dark_css_variables": {"color-buggy-line": "#3d1414", "color-fixed-line": "#082b13"},
}
html_static_path = ["_static"]
html_css_files = ["jaxcrimes.css"]
html_js_files = ["search-highlight.js", "drills.js", "long-search.js", "tables.js"]
html_show_copyright = False
html_use_index = False
html_copy_source = False
