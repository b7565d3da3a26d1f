# make all-arm64, static-arm64 and deb-arm64 build for Arm on another processor, in build/arm64, and
# the same goals with amd64 build for x86-64. Debian's libraries for it are fetched into a cache.

CROSS_GOALS := $(foreach goal,all static deb stack-programs,$(goal)-arm64 $(goal)-amd64)
CROSS_PREFIX_arm64 := aarch64-linux-gnu-
CROSS_PREFIX_amd64 := x86_64-linux-gnu-
cross_target = $(lastword $(subst -, ,$@))

.PHONY: $(CROSS_GOALS)
$(CROSS_GOALS):
	@$(PACKAGES) $(if $(PACKAGES_READY),name,install) build $(cross_target) \
		$(filter deb,$(@:-$(cross_target)=))
	@root=$$(scripts/guests/root.sh $(cross_target)) && \
	$(MAKE) PACKAGES_READY=yes CROSS=$(cross_target) BUILD=$(BUILD)/$(cross_target) \
		PROGRAM=$(BUILD)/$(cross_target)/profile AR=$(CROSS_PREFIX_$(cross_target))ar \
		CC="$(CROSS_PREFIX_$(cross_target))gcc --sysroot=$$root" $(@:-$(cross_target)=)
