/** What the user gets: tables, a chart, files and messages. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench.report;
