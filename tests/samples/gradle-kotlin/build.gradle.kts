plugins {
    kotlin("jvm") version "2.2.21"
    jacoco
}

repositories { mavenCentral() }

testing.suites {
    register<JvmTestSuite>("slowTest")
    withType<JvmTestSuite> { useJUnitJupiter("5.10.2") }
}

tasks.test { finalizedBy(tasks.jacocoTestReport) }
