# make deb builds build/flamerig_VERSION_ARCHITECTURE.deb, for the release that it runs on and
# the processor that CC compiles for.

DEB_TREE := $(BUILD)/deb/debian/flamerig

.PHONY: deb
deb:
	$(RM) -r $(BUILD)/deb
	$(MAKE) install DESTDIR=$(DEB_TREE) PREFIX=/usr
	CC='$(CC)' scripts/deb.sh $(VERSION) $(BUILD)/deb $(BUILD)
