/** Runs a loop on the fastest kernel that is ready, and gets the vector ones compiled. */
package dev.lanestep.internal.backend;
