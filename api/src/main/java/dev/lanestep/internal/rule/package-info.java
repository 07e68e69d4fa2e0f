/** What a rule declares: its options, its state and its stages. */
package dev.lanestep.internal.rule;
