/* Finds which program can save each table of nftables in a form that can be restored. */
#pragma once

#include "model/doctor_facts.h"

/* Asks the kernel about the current network namespace. Sets FIREWALL_KIND and the facts after it.
 */
void firewall_tables_inspect(struct doctor_facts *facts);
