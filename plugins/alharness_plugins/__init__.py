"""The built-in plugins. They import only what `alharness` exports, as any third party does."""
