/* `rekindle __complete WORD...`, which the scripts in completions/ call on each Tab, so that they hold no list of their
 * own to go out of date.
 *
 * The last word is the one being typed. The first line printed is "files", "folders" or "words". After "words", each
 * line is a candidate, a tab and its description. For "--option=value" the candidates are bare values. */
#pragma once

void completion_print(int count, char **words);
