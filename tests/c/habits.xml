<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="habits" instantiationToken="habits" xmlns:vendor="urn:vendor">
  <CoSimulation modelIdentifier="habits" canGetAndSetFMUState="true" canSerializeFMUState="true"
    canHandleVariableCommunicationStepSize="true"/>
  <TypeDefinitions>
    <EnumerationType name="Gear">
      <Item name="R" value="1"/> <Item name="N" value="2"/> <Item name="1" value="3"/> <Item name="2" value="4"/>
    </EnumerationType>
  </TypeDefinitions>
  <DefaultExperiment stopTime="1" stepSize="0.25"/>
  <ModelVariables>
    <Float64 name="time" valueReference="0" causality="independent"/>
    <Float64 name="u" valueReference="1" causality="input" start="0"/>
    <Float64 name="y" valueReference="2" causality="output"/>
    <Float64 name="k" valueReference="3" causality="parameter" variability="tunable" start="1 5">
      <Dimension valueReference="4"/> <Dimension valueReference="5"/>
    </Float64>
    <UInt64 name="rows" valueReference="4" causality="structuralParameter" start="1"/>
    <UInt64 name="columns" valueReference="5" causality="structuralParameter" start="2"/>
    <Enumeration name="gear" valueReference="6" declaredType="Gear" causality="parameter" start="1"/>
    <String name="label" valueReference="7" causality="input"><Start value=""/></String>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="2"/>
    <InitialUnknown valueReference="2"/>
  </ModelStructure>
</fmiModelDescription>
