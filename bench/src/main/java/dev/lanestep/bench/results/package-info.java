/** The published figures: what is measured for them, their data file, the tables and the chart. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.bench.results;
