<tool id="nanotext_domains" name="nanotext domains" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>explores which Pfam families occur in the same contexts</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="edam" operation="1777"/>
    <expand macro="requirements"/>
    <command detect_errors="exit_code" use_shared_home="true"><![CDATA[
@FUNCTIONS@
nanotext-domains
#if $question != 'nearest'
    --$question
#end if
$chosen('--model', $model)
--top $top
-o result.tsv
#if str($families)
    -- $quote(str($families))
#end if
    ]]></command>
    <inputs>
        <param name="question" type="select" label="Question">
            <option value="nearest" selected="true">Which families are nearest to each of these?</option>
            <option value="analogy">Of three families A, B and C, what is A - B + C?</option>
            <option value="odd-one-out">Which of these fits least?</option>
            <option value="hints">What might these do? (GO terms and EC numbers)</option>
        </param>
        <param name="families" type="text" optional="true" label="Pfam accessions or names" help="Separated by spaces or commas: PF07005, GTP_EFTU. Required, except for what they might do: left empty, that covers all families of unknown function.">
            <sanitizer sanitize="false"/>
        </param>
        <expand macro="model"/>
        <expand macro="top" label="Rows for each query"/>
    </inputs>
    <outputs>
        <expand macro="table" output="neighbours" title="neighbours" columns="query,rank,pfam,name,similarity,description">
            <filter>question in ('nearest', 'analogy')</filter>
        </expand>
        <expand macro="table" output="odd" title="odd one out" columns="pfam,name,similarity,odd,description">
            <filter>question == 'odd-one-out'</filter>
        </expand>
        <expand macro="table" output="hints" title="hints" columns="pfam,name,ontology,rank,term,term_name,confidence,evidence,evidence_name">
            <filter>question == 'hints'</filter>
        </expand>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <param name="families" value="Gp_dh_N, PF00009"/>
            <param name="top" value="5"/>
            <output name="neighbours">
                <assert_contents>
                    <has_text_matching expression="PF00044\t\d\tPF02800\tGp_dh_C\t"/>
                    <has_n_lines n="11"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <param name="question" value="odd-one-out"/>
            <param name="families" value="GTP_EFTU GTP_EFTU_D2 GTP_EFTU_D3 FliG_C"/>
            <output name="odd">
                <assert_contents>
                    <has_text_matching expression="FliG_C\t[^\t]+\tyes\t"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <param name="question" value="analogy"/>
            <param name="families" value="Gp_dh_C Gp_dh_N Semialdhyde_dh"/>
            <output name="neighbours">
                <assert_contents>
                    <has_text_matching expression="\t1\tPF02774\tSemialdhyde_dhC\t"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <param name="question" value="hints"/>
            <param name="families" value="DUF3458_C"/>
            <output name="hints">
                <assert_contents>
                    <has_text_matching expression="\tGO:0008237\tmetallopeptidase activity\t"/>
                </assert_contents>
            </output>
        </test>
        <expand macro="test_failure" message="analogy takes three families">
            <param name="question" value="analogy"/>
            <param name="families" value="Gp_dh_N"/>
        </expand>
    </tests>
    <help><![CDATA[
**What it does**

Treats protein domains like words: families that turn up among the same neighbours in genomes tend to work together. This
gives hints about domains of unknown function (DUFs).

**Output**

``similarity`` runs from -1 to 1, and is high for families of the same contexts. A hint names a GO ``term`` or an EC number,
its ``confidence``, and the described family that is the ``evidence`` for it. Hints are leads for an experiment, not annotations.
    ]]></help>
    <expand macro="citations">
        <expand macro="cite_pfam"/>
    </expand>
</tool>
