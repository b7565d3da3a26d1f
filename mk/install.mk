# make install and make uninstall, under $(DESTDIR)$(PREFIX). The program finds its servers at
# ../libexec/flamerig, so an installed tree can be moved as a whole.

PREFIX ?= /usr/local
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
MANUAL := $(BUILD)/profile.1

# The options come from --help, so the page cannot fall behind the program. A cross build asks a
# second program, built for this machine.
IS_NATIVE := $(filter $(shell uname -m)-%,$(shell $(CC) -dumpmachine 2>/dev/null))
MANUAL_PROGRAM := $(if $(IS_NATIVE),$(PROGRAM),$(BUILD)/native/profile)
$(BUILD)/native/profile: $(PROGRAM)
	$(MAKE) CROSS= BUILD=$(@D) PROGRAM=$@ CC=cc AR=ar CFLAGS=-O0 CPPFLAGS= LDFLAGS= $@

$(MANUAL): docs/profile.1.in scripts/manual.sh scripts/manual.awk $(MANUAL_PROGRAM)
	$(call progress,MAN,$@)
	$(RM) $@
	scripts/manual.sh "$(abspath $(MANUAL_PROGRAM))" $< >$@

.PHONY: install uninstall
install: all $(MANUAL)
	$(call progress,INSTALL,$(INSTALL_ROOT))
	install -D -m 755 $(PROGRAM) "$(INSTALL_ROOT)/bin/profile"
	install -D -m 755 -t "$(INSTALL_ROOT)/libexec/flamerig" $(SERVERS)
	install -D -m 644 -t "$(INSTALL_ROOT)/share/man/man1" $(MANUAL)
	install -D -m 644 scripts/completion.bash \
		"$(INSTALL_ROOT)/share/bash-completion/completions/profile"
	sed 's|@PREFIX@|$(PREFIX)|' scripts/flamerig.service >$(BUILD)/flamerig.service
	install -D -m 644 -t "$(INSTALL_ROOT)/lib/systemd/system" $(BUILD)/flamerig.service
	install -D -m 644 -t "$(INSTALL_ROOT)/share/flamerig/plans" $(wildcard fixtures/plans/*.*)
	install -D -m 644 -t "$(INSTALL_ROOT)/share/doc/flamerig" README.md LICENSE
	install -D -m 644 -t "$(INSTALL_ROOT)/share/doc/flamerig/docs" \
		$(filter-out %.in,$(wildcard docs/*.*))

uninstall:
	$(call progress,REMOVE,Flamerig from $(INSTALL_ROOT))
	$(RM) "$(INSTALL_ROOT)/bin/profile" "$(INSTALL_ROOT)/share/man/man1/profile.1" \
		"$(INSTALL_ROOT)/share/bash-completion/completions/profile" \
		"$(INSTALL_ROOT)/lib/systemd/system/flamerig.service"
	$(RM) -r "$(INSTALL_ROOT)/libexec/flamerig" "$(INSTALL_ROOT)/share/flamerig" \
		"$(INSTALL_ROOT)/share/doc/flamerig"
