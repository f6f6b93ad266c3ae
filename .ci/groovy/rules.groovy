ruleset {
    ['basic', 'braces', 'exceptions', 'groovyism', 'imports', 'naming', 'unused'].each { String name ->
        ruleset("rulesets/${name}.xml")
    }
    ruleset('rulesets/formatting.xml') {
        // It wants a space on neither side of the colon.
        SpaceAroundMapEntryColon(enabled: false)
    }
    FieldTypeRequired
    MethodParameterTypeRequired
    MethodReturnTypeRequired
    VariableTypeRequired
}
