/* SPDX-License-Identifier: MIT */
/* What accelq and its program decode-picture agree on. */
#ifndef TOOLS_INFER_DECODER_H
#define TOOLS_INFER_DECODER_H

/*
 * With this argument, the decoder stays for as long as DECODER_SOCKET is open. For each byte that
 * arrives there it decodes its standard input afresh, and answers with an int from waitpid().
 */
#define DECODER_SERVE "--serve"
#define DECODER_SOCKET 3

#endif
