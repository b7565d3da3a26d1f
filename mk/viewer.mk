# The flame graph's script, page and styles, as bytes for analyzer/write/svg/assets.c.

VIEWER := $(BUILD)/generated/viewer
GENERATED += $(VIEWER)/picture.css.bytes

# Every graph carries these files, so comments and indentation stay behind.
VIEWER_STRIP := sed -e '\|^ */\*.*\*/$$|d' -e '\|^ */\*|,\|\*/$$|d' -e '\|^ *//|d' \
	-e 's/^ *//' -e '/^$$/d'

$(VIEWER)/%.css: viewer/%.css
	@mkdir -p $(@D)
	$(VIEWER_STRIP) $< >$@

$(VIEWER)/%.bytes: $(VIEWER)/%
	{ od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } >$@

.SECONDARY: $(VIEWER)/picture.css
