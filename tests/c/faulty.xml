<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="faulty" instantiationToken="faulty">
  <CoSimulation modelIdentifier="faulty" canGetAndSetFMUState="true" canSerializeFMUState="true"
    providesDirectionalDerivatives="true" providesAdjointDerivatives="true"
    canHandleVariableCommunicationStepSize="true"/>
  <DefaultExperiment stopTime="1" stepSize="0.1"/>
  <ModelVariables>
    <Float64 name="time" valueReference="0" causality="independent"/>
    <Float64 name="u" valueReference="1" causality="input" start="0"/>
    <Float64 name="k" valueReference="2" causality="parameter" start="3"/>
    <Float64 name="x" valueReference="3" initial="exact" start="1"/>
    <Float64 name="der(x)" valueReference="4" derivative="3"/>
    <Float64 name="y" valueReference="5" causality="output"/>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="5" dependencies="1 3"/>
    <ContinuousStateDerivative valueReference="4" dependencies="1 2 3"/>
    <InitialUnknown valueReference="4" dependencies="1 2 3"/>
    <InitialUnknown valueReference="5" dependencies="1 3"/>
  </ModelStructure>
</fmiModelDescription>
