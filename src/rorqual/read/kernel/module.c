#include "kernel.h"

static PyMethodDef functions[] = {
    {"scan_html", scan_html, METH_VARARGS, NULL},
    {"css_urls", css_urls, METH_VARARGS, NULL},
    {"add_links", add_links, METH_VARARGS, NULL},
    {"tags_named", tags_named, METH_VARARGS, NULL},
    {"walk_tags", walk_tags, METH_VARARGS, NULL},
    {"has_text", has_text, METH_VARARGS, NULL},
    {"has_any", has_any, METH_VARARGS, NULL},
    {"most_unclosed", most_unclosed, METH_VARARGS, NULL},
    {"script_marks", script_marks, METH_VARARGS, NULL},
    {"anchors_with_query", anchors_with_query, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&module); }
