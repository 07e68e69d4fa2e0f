/**
 * Synchronous data-parallel training on Apache Spark. Make a {@link dev.lanestep.spark.SparkSum},
 * and hand it to a {@link dev.lanestep.spark.SparkLbfgs} or a {@link
 * dev.lanestep.spark.SparkMinimizer}.
 */
@NullMarked
package dev.lanestep.spark;

import org.jspecify.annotations.NullMarked;
