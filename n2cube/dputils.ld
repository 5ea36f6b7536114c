/* SPDX-License-Identifier: MIT */
/* C++ programs import these mangled names of the functions in dnndk/dputils.h. */
_Z25dpuSetInputImageWithScaleP8dpu_taskPKcRKN2cv3MatEPffi = dpuSetInputImageWithScale;
_Z16dpuSetInputImageP8dpu_taskPKcRKN2cv3MatEPfi = dpuSetInputImage;
_Z17dpuSetInputImage2P8dpu_taskPKcRKN2cv3MatEi = dpuSetInputImage2;
