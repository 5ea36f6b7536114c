# SPDX-License-Identifier: MIT
dnndk_sources = files('kernel.c', 'nodes.c', 'read.c', 'target.c')
