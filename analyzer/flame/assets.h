/* The files of viewer/, as the build joined them. */
#pragma once

extern const unsigned char ASSET_PICTURE_STYLE[];
extern const unsigned char ASSET_PAGE_STYLE[];
extern const unsigned char ASSET_PAGE[];
extern const unsigned char ASSET_EARLY_SCRIPT[];
extern const unsigned char ASSET_UNPACKING_SCRIPT[];
extern const unsigned char ASSET_PACKED_SCRIPT[]; /* gzipped, in base64 */
